# shellcheck shell=sh
# A program from a posix-threads MinGW finds a libstdc++-6.dll that, like a win32-threads one, has no std::thread and
# does not import winpthreads.
# check: app.exe --against libstdc++-6.dll
# error: cxx-stdlib-mismatch
# names: hardware_concurrency

build() {
    knob=$(pick -DWIN32_THREADS -DPOSIX_THREADS)
    x86_64-w64-mingw32-g++-posix -fno-exceptions main.cpp -o app.exe
    x86_64-w64-mingw32-gcc-posix "$knob" -fno-exceptions -shared runtime.cpp -o libstdc++-6.dll
}

oracle() {
    wine ./app.exe
}
