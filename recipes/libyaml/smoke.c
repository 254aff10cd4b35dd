/* Adds up the numbers in a document. */
#include <stdio.h>
#include <stdlib.h>
#include <yaml.h>

int main(void) {
    static const unsigned char text[] = "a: [1, 20]\nb:\n  - 300 # 5\n  - {c: '4000'}\n";
    yaml_parser_t parser;
    yaml_event_t event;
    int sum = 0;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, text, sizeof text - 1);
    do {
        if (!yaml_parser_parse(&parser, &event)) return 1;
        if (event.type == YAML_SCALAR_EVENT) sum += atoi((const char *)event.data.scalar.value);
    } while (event.type != YAML_STREAM_END_EVENT);
    printf("the sum is %d\n", sum);
    return sum == 4321 ? 0 : 2;
}
