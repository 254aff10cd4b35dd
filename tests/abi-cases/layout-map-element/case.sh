# shellcheck shell=sh
# The elements of a map differ, which none of the map's own members shows.
# check: app --against libpart.so
# error: layout-mismatch
# names: an element > Item
# log: nothing

build() {
    put part.h '#include <map>' 'struct Item { EXTRA int id; };' 'int first(std::map<int, Item> &);'
    put part.cpp '#include "part.h"' 'int first(std::map<int, Item> &all) { return all.begin()->second.id; }'
    put main.cpp '#include "part.h"' 'int main() { std::map<int, Item> all; all[1] = Item{}; all[1].id = 5; return first(all) != 5; }'
    g++ -g -shared -fPIC -DEXTRA= part.cpp -o libpart.so
    g++ -g "-DEXTRA=$(pick 'int extra;' '')" main.cpp -L. -lpart -o app
}

oracle() { load ./app; }
