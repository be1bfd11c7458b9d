#include "dverg/unwinder.h"

#include "base/format.h"
#include "capture/running_process.h"
#include "module/address_space.h"
#include "unwind/unwinder.h"

namespace dverg {
namespace {

void check_range(std::uint64_t begin, std::uint64_t end) {
  if (end >= begin) return;
  throw Error(ErrorCode::invalid_argument,
              format("the range ends at {:#x}, before it begins at {:#x}", end, begin));
}

}  // namespace

std::optional<ModuleAddress> AddressSpace::locate(std::uint64_t address) const {
  const module::Mapping* mapping = state_->find(address);
  if (mapping == nullptr) return std::nullopt;
  const std::optional in_module = mapping->image->code_address(mapping->offset_of(address));
  if (!in_module) return std::nullopt;
  return ModuleAddress{Module(mapping->image->contents().module), *in_module};
}

AddressSpaceBuilder::AddressSpaceBuilder()
    : state_(std::make_unique<module::AddressSpaceBuilder>()) {}
AddressSpaceBuilder::AddressSpaceBuilder(const AddressSpaceBuilder& parent)
    : state_(std::make_unique<module::AddressSpaceBuilder>(*parent.state_)) {}
AddressSpaceBuilder::~AddressSpaceBuilder() = default;

AddressSpaceBuilder& AddressSpaceBuilder::operator=(const AddressSpaceBuilder& parent) {
  if (this != &parent) *state_ = *parent.state_;
  return *this;
}

void AddressSpaceBuilder::map(std::uint64_t begin, std::uint64_t end, std::uint64_t file_offset,
                              const Module& module) {
  using module::Image;
  check_range(begin, end);
  const auto open = [module] { return Image::Contents{.module = module.state()}; };
  state_->map({begin, end, file_offset,
               std::make_shared<const Image>(Image::Kind::file, module.path(), "", open)});
}

void AddressSpaceBuilder::map_anonymous(std::uint64_t begin, std::uint64_t end) {
  using module::Image;
  check_range(begin, end);
  state_->map(
      {begin, end, 0, std::make_shared<const Image>(Image::Kind::anonymous, "", "", nullptr)});
}

void AddressSpaceBuilder::unmap(std::uint64_t begin, std::uint64_t end) {
  check_range(begin, end);
  state_->unmap(begin, end);
}

AddressSpace AddressSpaceBuilder::snapshot() { return AddressSpace(state_->snapshot()); }

AddressSpace AddressSpace::of_process(std::int32_t pid, const ModuleCache& cache) {
  capture::check_process(pid);
  module::ImageCache images(cache.options());
  images.finder()->open_through([cache](const std::string& path, const std::string& build_id) {
    return cache.open(path, build_id).state();
  });
  std::shared_ptr space = capture::map_running_process(pid, images);
  if (space->mappings().empty()) {
    throw Error(ErrorCode::io, format("process {} shows no code: it has exited, is a kernel "
                                      "thread, or is not yours",
                                      pid));
  }
  return AddressSpace(std::move(space));
}

Unwinder::Unwinder() : state_(std::make_unique<unwind::Unwinder>()) {}
Unwinder::Unwinder(Unwinder&&) noexcept = default;
Unwinder& Unwinder::operator=(Unwinder&&) noexcept = default;
Unwinder::~Unwinder() = default;

WalkResult Unwinder::walk(const ThreadState& thread, const AddressSpace& space,
                          std::span<StackFrame> frames, std::span<Registers> registers) {
  return state_->walk(thread, space.state(), frames, registers);
}

}  // namespace dverg
