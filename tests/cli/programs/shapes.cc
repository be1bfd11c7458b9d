#include "include/mark.h"

namespace geo {

template <typename Number>
struct Box {
  Number width, height;

  INLINED Number area() const {
    MARK(1);  // @mark
    return width * height;
  }
  Number volume(Number depth) const;
};

template <typename Number>
OUT_OF_LINE Number Box<Number>::volume(Number depth) const {
  return area() * depth;  // @area
}

template int Box<int>::volume(int) const;

namespace {
struct Ruler {
  static INLINED int measure(int length) {
    MARK(2);  // @mark
    return length + 1;
  }
};
}  // namespace

OUT_OF_LINE int perimeter(const Box<int>& box) {
  return 2 * Ruler::measure(box.width + box.height);  // @measure
}

Box<int> unit_box = {1, 1};

}  // namespace geo

int main(int argc, char**) {
  const geo::Box<int> box{argc, 3};
  return box.volume(argc) + geo::perimeter(geo::unit_box);
}
