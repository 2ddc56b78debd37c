int hello(void);

int main(void) { return hello(); }
