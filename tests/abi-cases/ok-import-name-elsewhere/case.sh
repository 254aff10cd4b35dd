# shellcheck shell=sh
# An import names its DLL from another section than the import table's, as after delvewheel.
# check: app.exe

build() {
    put task.c 'int task(void) { return 0; }'
    put main.c 'int task(void); const char *renamed = "task-0123456789.dll"; int main(void) { return task(); }'
    mingw -shared task.c -o task.dll
    mingw main.c task.dll -o app.exe
    mv task.dll task-0123456789.dll
    # The import's entry points at the old name. This makes it point at the new one, which is among the constants.
    address() {
        at=$(grep -aboF "$1" app.exe | head -n 1 | cut -d: -f1)
        objdump -h app.exe | grep -E '^ +[0-9]' | while read -r _ _ size start _ offset _; do
            [ "$at" -lt $((0x$offset)) ] || [ "$at" -ge $((0x$offset + 0x$size)) ] || echo $((at - 0x$offset + 0x$start - 0x140000000))
        done
    }
    perl -0777 -pi -e "BEGIN { (\$old, \$new) = map { pack 'V', \$_ } $(address task.dll), $(address task-0123456789.dll) } s/\\Q\$old/\$new/ or die" app.exe
}

oracle() {
    wine app.exe
}
