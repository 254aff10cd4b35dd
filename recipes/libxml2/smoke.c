/* Sends a document through a gzip file in another encoding, and adds up some of its numbers with XPath. */
#include <libxml/parser.h>
#include <libxml/xpath.h>
#include <stdio.h>

int main(void) {
    static const char text[] = "<a><b unit='\342\202\254'>1.5</b><b unit='$'>20</b><c><b unit='&#8364;'>300</b></c></a>";
    xmlDocPtr document = xmlReadMemory(text, sizeof text - 1, NULL, NULL, 0);
    if (!document) return 1;
    xmlSetDocCompressMode(document, 9);
    if (xmlSaveFileEnc("prices.xml.gz", document, "UTF-16") < 0) return 2;
    FILE *file = fopen("prices.xml.gz", "rb");
    if (!file || getc(file) != 0x1F || getc(file) != 0x8B) return 3;

    document = xmlReadFile("prices.xml.gz", NULL, 0);
    if (!document) return 4;
    xmlXPathObjectPtr sum = xmlXPathEval(BAD_CAST "sum(//b[@unit='\342\202\254'])", xmlXPathNewContext(document));
    if (!sum) return 5;
    printf("the sum is %g\n", sum->floatval);
    return sum->floatval == 301.5 ? 0 : 6;
}
