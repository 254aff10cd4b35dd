#define LOW 21
