#include "dverg/module_cache.h"

#include <gmock/gmock.h>

#include <filesystem>
#include <set>
#include <thread>

#include "base/parallel.h"
#include "dverg/threads.h"
#include "support/errors.h"
#include "support/modules.h"
#include "support/scratch_folder.h"

namespace dverg::test {
namespace {

class Cache : public testing::Test {
 protected:
  // A program whose one function has this name, at 0x1000.
  std::string write(const std::string& file, const std::string& function) const {
    const UnitTree unit{
        compile_unit().code(0x1000, 0x1100).children({subprogram(function).code(0x1000, 0x1100)}),
        lines_of("a.c", LineOps().sequence({{0x1000, 1}}, 0x1100))};
    return folder.write(file, assemble({unit}).link().bytes());
  }
  std::string ask(const std::string& path) const { return stack_at(cache.open(path), 0x1000); }

  ScratchFolder folder;
  ModuleCache cache;
};

TEST_F(Cache, SharesOneModuleAmongAllPathsToAFile) {
  const std::string path = write("a", "boil");
  std::filesystem::create_symlink(path, folder.path("link"));
  const Module first = cache.open(path);
  EXPECT_EQ(cache.open(folder.path("link")).state(), first.state());
  EXPECT_EQ(cache.usage().hits, 1);
  EXPECT_EQ(cache.usage().misses, 1);
  EXPECT_EQ(cache.usage().bytes, first.memory_use());
}

TEST_F(Cache, NeverGivesAModuleWhosePathHasGone) {
  const std::string path = write("a", "boil");
  std::filesystem::create_symlink(path, folder.path("link"));
  cache.open(folder.path("link"));
  std::filesystem::remove(folder.path("link"));
  EXPECT_EQ(cache.open(path).path(), path);
  EXPECT_EQ(cache.usage().modules, 1);
}

TEST_F(Cache, OpensAReplacedFileAnewAndKeepsTheOldOneForItsHolder) {
  const std::string path = write("a", "boil");
  const Module old = cache.open(path);
  std::filesystem::rename(write("b", "stew"), path);
  EXPECT_EQ(ask(path), "stew a.c:1");
  EXPECT_EQ(stack_at(old, 0x1000), "boil a.c:1");
  EXPECT_EQ(cache.usage().modules, 1);
}

TEST_F(Cache, RefusesAnotherBuildWhetherOrNotItIsCached) {
  const std::string path = write("a", "boil");
  EXPECT_EQ(error_of([&] { cache.open(path, "ab12"); }), ErrorCode::mismatch);
  cache.open(path);
  EXPECT_EQ(error_of([&] { cache.open(path, "ab12"); }), ErrorCode::mismatch);
  EXPECT_EQ(error_of([&] { cache.open(folder.path("none")); }), ErrorCode::missing_file);
}

TEST_F(Cache, EvictsWhatWasUsedLongestAgo) {
  const std::array paths = {write("a", "boil"), write("b", "stew"), write("c", "bake")};
  ask(paths[0]);
  cache.set_memory_budget(cache.usage().bytes * 5 / 2);
  ask(paths[1]);
  ask(paths[0]);
  ask(paths[2]);
  EXPECT_EQ(cache.usage().evictions, 1);
  ask(paths[0]);
  EXPECT_EQ(cache.usage().misses, 3);
  EXPECT_EQ(ask(paths[1]), "stew a.c:1");
  EXPECT_EQ(cache.usage().misses, 4);
}

TEST_F(Cache, KeepsOnlySoManySmallModules) {
  cache.set_memory_budget(SIZE_MAX);
  write("a", "boil");
  const std::string bytes = folder.read("a");
  for (int file = 0; file < 4100; ++file) cache.open(folder.write(std::to_string(file), bytes));
  EXPECT_EQ(cache.usage().modules, 4096);
  EXPECT_EQ(cache.usage().evictions, 4);
}

TEST_F(Cache, KeepsAModuleUntilItsLastResultGoes) {
  cache.set_memory_budget(0);
  std::optional answers = Symbolizer(cache.open(write("a", "boil"))).symbolize(0x1000);
  EXPECT_EQ(cache.usage().pinned_modules, 1);
  EXPECT_EQ(spell((*answers)[0]), "boil a.c:1");
  answers.reset();
  EXPECT_EQ(cache.usage().modules, 0);
  EXPECT_EQ(cache.usage().bytes, 0);
}

TEST_F(Cache, MayGoBeforeItsModules) {
  const Module module = cache.open(write("a", "boil"));
  cache = ModuleCache();
  EXPECT_EQ(stack_at(module, 0x1000), "boil a.c:1");
}

TEST_F(Cache, ServesManyThreadsWhileItEvicts) {
  const std::array<std::string, 3> names = {"boil", "stew", "bake"};
  for (const std::string& name : names) ask(write(name, name));
  const std::size_t budget = cache.usage().bytes / 2;
  cache.set_memory_budget(budget);
  parallel_for(4000, 8, [&](std::size_t task, unsigned) {
    const std::string& name = names[task % names.size()];
    EXPECT_EQ(ask(folder.path(name)), name + " a.c:1");
  });
  EXPECT_EQ(cache.usage().pinned_modules, 0);
  EXPECT_LE(cache.usage().bytes, budget);
}

TEST(ThreadLimit, BoundsWhatOptionsAskFor) {
  set_thread_limit(1);
  std::set<std::thread::id> used;
  std::mutex mutex;
  parallel_for(64, 8, [&](std::size_t, unsigned) {
    std::this_thread::sleep_for(std::chrono::microseconds(200));
    const std::scoped_lock lock(mutex);
    used.insert(std::this_thread::get_id());
  });
  set_thread_limit(0);
  EXPECT_THAT(used, testing::ElementsAre(std::this_thread::get_id()));
}

}  // namespace
}  // namespace dverg::test
