// What __builtin_cpu_supports and __builtin_cpu_is read on x86. The layout and the bit numbers are libgcc's, which
// Clang follows. Only the vendor is identified, so __builtin_cpu_is is false for any family or model.

#ifdef _WIN32
#define PRIVATE
#else
#define PRIVATE __attribute__((visibility("hidden")))
#endif

PRIVATE struct {
  unsigned vendor, type, subtype, features;
} __cpu_model;
PRIVATE unsigned __cpu_features2[3];

enum { EAX, EBX, ECX, EDX };
// The bits of XCR0 that say that the system saves a feature's registers.
enum { ANY = 0, YMM = 0x6, ZMM = 0xe6, TILES = 0x60000 };
#define EXTENDED 0x80000001

static const struct {
  unsigned feature, leaf, subleaf, word, bit, state;
} features[] = {
    {0, 1, 0, EDX, 15, ANY},         // cmov
    {1, 1, 0, EDX, 23, ANY},         // mmx
    {2, 1, 0, ECX, 23, ANY},         // popcnt
    {3, 1, 0, EDX, 25, ANY},         // sse
    {4, 1, 0, EDX, 26, ANY},         // sse2
    {5, 1, 0, ECX, 0, ANY},          // sse3
    {6, 1, 0, ECX, 9, ANY},          // ssse3
    {7, 1, 0, ECX, 19, ANY},         // sse4.1
    {8, 1, 0, ECX, 20, ANY},         // sse4.2
    {9, 1, 0, ECX, 28, YMM},         // avx
    {10, 7, 0, EBX, 5, YMM},         // avx2
    {11, EXTENDED, 0, ECX, 6, ANY},  // sse4a
    {12, EXTENDED, 0, ECX, 16, YMM}, // fma4
    {13, EXTENDED, 0, ECX, 11, YMM}, // xop
    {14, 1, 0, ECX, 12, YMM},        // fma
    {15, 7, 0, EBX, 16, ZMM},        // avx512f
    {16, 7, 0, EBX, 3, ANY},         // bmi
    {17, 7, 0, EBX, 8, ANY},         // bmi2
    {18, 1, 0, ECX, 25, ANY},        // aes
    {19, 1, 0, ECX, 1, ANY},         // pclmul
    {20, 7, 0, EBX, 31, ZMM},        // avx512vl
    {21, 7, 0, EBX, 30, ZMM},        // avx512bw
    {22, 7, 0, EBX, 17, ZMM},        // avx512dq
    {23, 7, 0, EBX, 28, ZMM},        // avx512cd
    {26, 7, 0, ECX, 1, ZMM},         // avx512vbmi
    {27, 7, 0, EBX, 21, ZMM},        // avx512ifma
    {30, 7, 0, ECX, 14, ZMM},        // avx512vpopcntdq
    {31, 7, 0, ECX, 6, ZMM},         // avx512vbmi2
    {32, 7, 0, ECX, 8, ANY},         // gfni
    {33, 7, 0, ECX, 10, YMM},        // vpclmulqdq
    {34, 7, 0, ECX, 11, ZMM},        // avx512vnni
    {35, 7, 0, ECX, 12, ZMM},        // avx512bitalg
    {36, 7, 1, EAX, 5, ZMM},         // avx512bf16
    {37, 7, 0, EDX, 8, ZMM},         // avx512vp2intersect
    {40, 7, 0, EBX, 19, ANY},        // adx
    {43, 7, 0, EBX, 23, ANY},        // clflushopt
    {44, 7, 0, EBX, 24, ANY},        // clwb
    {46, 1, 0, ECX, 13, ANY},        // cmpxchg16b
    {49, 1, 0, ECX, 29, YMM},        // f16c
    {50, 7, 0, EBX, 0, ANY},         // fsgsbase
    {54, EXTENDED, 0, ECX, 0, ANY},  // lahf_lm
    {55, EXTENDED, 0, EDX, 29, ANY}, // lm
    {57, EXTENDED, 0, ECX, 5, ANY},  // lzcnt
    {58, 1, 0, ECX, 22, ANY},        // movbe
    {66, EXTENDED, 0, ECX, 8, ANY},  // prfchw
    {68, 7, 0, ECX, 22, ANY},        // rdpid
    {69, 1, 0, ECX, 30, ANY},        // rdrnd
    {70, 7, 0, EBX, 18, ANY},        // rdseed
    {71, 7, 0, EBX, 11, ANY},        // rtm
    {72, 7, 0, EDX, 14, ANY},        // serialize
    {74, 7, 0, EBX, 29, ANY},        // sha
    {78, 7, 0, ECX, 9, YMM},         // vaes
    {81, 1, 0, ECX, 26, ANY},        // xsave
    {85, 7, 0, EDX, 24, TILES},      // amx-tile
    {86, 7, 0, EDX, 25, TILES},      // amx-int8
    {87, 7, 0, EDX, 22, TILES},      // amx-bf16
    {93, 7, 1, EAX, 4, YMM},         // avxvnni
    {94, 7, 0, EDX, 23, ZMM},        // avx512fp16
};

// What x86-64 and each of its levels v2 to v4 add to the one before. A number above the last feature ends a list.
enum { FIRST_LEVEL = 95, END = 255 };
static const unsigned char levels[][8] = {
    {4, 55, END}, {2, 8, 46, 54, END}, {10, 14, 16, 17, 49, 57, 58, END}, {20, 21, 22, 23, END}};

static unsigned *word_of(unsigned feature) {
  return feature < 32 ? &__cpu_model.features : &__cpu_features2[feature / 32 - 1];
}

static unsigned cpuid(unsigned leaf, unsigned subleaf, unsigned word) {
  unsigned words[4];
  __asm__("cpuid" : "=a"(words[EAX]), "=b"(words[EBX]), "=c"(words[ECX]), "=d"(words[EDX]) : "a"(leaf), "c"(subleaf));
  return words[word];
}

PRIVATE __attribute__((constructor(101))) int __cpu_indicator_init(void) {
  if (__cpu_model.vendor)
    return 0;
  unsigned state = 0, last_leaf[] = {cpuid(0, 0, EAX), cpuid(0x80000000, 0, EAX)};
  // OSXSAVE
  if (cpuid(1, 0, ECX) >> 27 & 1)
    __asm__("xgetbv" : "=a"(state) : "c"(0) : "edx");
#ifdef __APPLE__
  // macOS turns AVX-512's registers on at their first use.
  state |= (state & YMM) == YMM ? ZMM : 0;
#endif
  for (unsigned index = 0; index < sizeof features / sizeof *features; index++) {
    unsigned leaf = features[index].leaf, feature = features[index].feature;
    if (leaf <= last_leaf[leaf >> 31] && (state & features[index].state) == features[index].state)
      *word_of(feature) |= (cpuid(leaf, features[index].subleaf, features[index].word) >> features[index].bit & 1) << feature % 32;
  }
  for (unsigned level = 0, has_all = 1; level < sizeof levels / sizeof *levels; level++) {
    for (const unsigned char *feature = levels[level]; *feature != END; feature++)
      has_all &= *word_of(*feature) >> *feature % 32;
    *word_of(FIRST_LEVEL + level) |= has_all << (FIRST_LEVEL + level) % 32;
  }
  // "Genu" and "Auth" start the names of Intel and AMD.
  unsigned name = cpuid(0, 0, EBX);
  __cpu_model.vendor = name == 0x756e6547 ? 1 : name == 0x68747541 ? 2 : 3;
  return 0;
}
