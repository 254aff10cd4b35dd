// String functions that mingw-w64 keeps in a static library of its own, which is not linked.
#include <string.h>
#include <wchar.h>

size_t strnlen(const char *text, size_t limit) {
  const char *end = memchr(text, 0, limit);
  return end ? (size_t)(end - text) : limit;
}

wchar_t *wmemchr(const wchar_t *text, wchar_t wanted, size_t count) {
  for (; count; count--, text++)
    if (*text == wanted)
      return (wchar_t *)text;
  return NULL;
}

size_t wcsnlen(const wchar_t *text, size_t limit) {
  const wchar_t *end = wmemchr(text, 0, limit);
  return end ? (size_t)(end - text) : limit;
}

int wmemcmp(const wchar_t *left, const wchar_t *right, size_t count) {
  for (; count; count--, left++, right++)
    if (*left != *right)
      return *left < *right ? -1 : 1;
  return 0;
}

wchar_t *wmemcpy(wchar_t *to, const wchar_t *from, size_t count) { return memcpy(to, from, count * sizeof *to); }
wchar_t *wmemmove(wchar_t *to, const wchar_t *from, size_t count) { return memmove(to, from, count * sizeof *to); }

wchar_t *wmemset(wchar_t *to, wchar_t value, size_t count) {
  while (count)
    to[--count] = value;
  return to;
}
