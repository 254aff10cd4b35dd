#include <top.h>

int main(void) { return TOP != 42; }
