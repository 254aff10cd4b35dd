// Formats numbers, and catches the exception that the library throws for a bad format.
#include <fmt/format.h>

int main() {
    std::string text = fmt::format("{:*>6}|{:#x}|{}|{:.3e}", "ab", 255, 0.1 + 0.2, 12345.678);
    fmt::print("{}\n", text);
    if (text != "****ab|0xff|0.30000000000000004|1.235e+04") return 1;
    try {
        text = fmt::format(fmt::runtime("{:d}"), "not a number");
    } catch (const fmt::format_error &error) {
        fmt::print("refused: {}\n", error.what());
        return 0;
    }
    return 2;
}
