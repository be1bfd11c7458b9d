// Many kinds of type and value in little debug info, and a crash among them.
enum class Mood : signed char { low = -1, high };
struct Top { int top = 1; };
struct Left : virtual Top { char label[4] = "a\n"; };
template <typename T>
struct Cell : Left {
  T value{};
  Mood mood : 2;
  union { float real; bool flag; };
  Cell* next = this;
  const char* text = "text";
};

__attribute__((noinline)) long pick(Cell<long>& cell, int which, long* missing) {
  switch (which) {
    case 0: return cell.top;
    case 1: return *missing;
    case 2: return cell.value;
    case 3: return cell.next->label[1];
    case 4: return *cell.text;
  }
  return 0;
}

int main(int count, char** words) {
  Cell<long> cell{};
  short grid[2][2] = {{1, 2}, {3, 4}};
  return pick(cell, count, reinterpret_cast<long*>(words[count])) + grid[count & 1][1] + cell.top;
}
