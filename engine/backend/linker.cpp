// The only use of LLVM's C++ API. Its C API cannot choose where sections are placed.
#include "backend/linker.hpp"

#include <dlfcn.h>
#include <llvm/ExecutionEngine/RTDyldMemoryManager.h>
#include <llvm/ExecutionEngine/RuntimeDyld.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/ErrorHandling.h>

#include <algorithm>
#include <bit>
#include <lockstep/error.hpp>
#include <new>

namespace lockstep::backend {
namespace {

/// An upper bound on the loaded size. The stubs and table entries that the linker adds are smaller than the relocation
/// records that cause them, and the constant covers the alignment of each section.
std::size_t get_max_loaded_size(std::size_t object_size) { return 2 * object_size + 4096; }

class ContiguousMemoryManager final : public llvm::RTDyldMemoryManager {
 public:
  explicit ContiguousMemoryManager(ExecutableMemory& memory) : memory_(memory) {}

  std::uint8_t* allocateCodeSection(std::uintptr_t size, unsigned alignment, unsigned /*section_id*/,
                                    llvm::StringRef /*name*/) override {
    return memory_.allocate(size, std::max(alignment, kMinAlignment));
  }
  std::uint8_t* allocateDataSection(std::uintptr_t size, unsigned alignment, unsigned section_id, llvm::StringRef name,
                                    bool /*is_read_only*/) override {
    return allocateCodeSection(size, alignment, section_id, name);
  }
  /// `link_object` changes the protection itself, because no exception may pass through LLVM.
  bool finalizeMemory(std::string* /*error_message*/) override { return false; }
  /// Without SSE4, floor is a call into the C library.
  std::uint64_t getSymbolAddress(const std::string& name) override {
    return reinterpret_cast<std::uintptr_t>(dlsym(RTLD_DEFAULT, name.c_str()));
  }

 private:
  /// A cache line, so that code and constants never share one.
  static constexpr unsigned kMinAlignment = 64;

  ExecutableMemory& memory_;
};

[[noreturn]] void throw_link_error(const std::string& cause) {
  throw Error("cannot link the compiled model: " + cause);
}

}  // namespace

LinkedObject link_object(std::string_view object_file, std::span<const std::string> symbol_names) {
  const llvm::MemoryBufferRef buffer(llvm::StringRef(object_file.data(), object_file.size()), "kernel");
  auto object = llvm::object::ObjectFile::createObjectFile(buffer);
  if (!object) throw_link_error(llvm::toString(object.takeError()));

  LinkedObject linked{ExecutableMemory(get_max_loaded_size(object_file.size())), {}};
  ContiguousMemoryManager memory_manager(linked.memory);
  llvm::RuntimeDyld linker(memory_manager, memory_manager);
  linker.loadObject(**object);
  if (!linker.hasError()) linker.resolveRelocations();
  if (linker.hasError()) throw_link_error(linker.getErrorString().str());
  for (const std::string& name : symbol_names) {
    const auto address = static_cast<std::uintptr_t>(linker.getSymbol(name).getAddress());
    if (address == 0) throw_link_error("the object file does not define " + name);
    linked.addresses.push_back(std::bit_cast<void*>(address));
  }
  linked.memory.make_executable();
  return linked;
}

void install_llvm_allocation_handler() {
  llvm::install_bad_alloc_error_handler([](void*, const char*, bool) { throw std::bad_alloc(); });
}

}  // namespace lockstep::backend
