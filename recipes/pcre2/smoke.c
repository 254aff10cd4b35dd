/* Finds a repeated word, which takes a back reference and Unicode's tables. */
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdio.h>

int main(void) {
    int error;
    PCRE2_SIZE offset;
    PCRE2_SPTR text = (PCRE2_SPTR) "un caf\303\251 CAF\303\211 noir";
    pcre2_code *pattern = pcre2_compile((PCRE2_SPTR) "(\\p{L}+) \\1", PCRE2_ZERO_TERMINATED,
                                        PCRE2_UTF | PCRE2_CASELESS, &error, &offset, NULL);
    if (!pattern) return 1;
    pcre2_match_data *match = pcre2_match_data_create_from_pattern(pattern, NULL);
    if (pcre2_match(pattern, text, PCRE2_ZERO_TERMINATED, 0, 0, match, NULL) != 2) return 2;
    PCRE2_SIZE *found = pcre2_get_ovector_pointer(match);
    printf("found at %d to %d\n", (int)found[0], (int)found[1]);
    return found[0] == 3 && found[1] == 14 ? 0 : 3;
}
