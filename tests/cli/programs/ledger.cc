namespace shop {
struct Named {
  long name;
};
struct Priced {
  long price;
};
template <typename T>
struct Item : Named, Priced {
  T amount;
  __attribute__((noinline)) long cost() const { return price; }
  __attribute__((noinline)) long label() const { return name; }
};
}  // namespace shop

// Each of the two units that are made of this file has a copy of the methods.
long ENTRY(shop::Item<int>* item) { return item->cost() + item->label(); }
