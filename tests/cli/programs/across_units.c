int borrowed(int value);

int main(int argc, char** argv) {
  return borrowed(argc) + 1;  // @borrowed
}
