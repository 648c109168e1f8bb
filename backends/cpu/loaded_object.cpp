#include "backends/cpu/loaded_object.h"

#include <llvm/ExecutionEngine/JITEventListener.h>
#include <llvm/ExecutionEngine/RTDyldMemoryManager.h>
#include <llvm/ExecutionEngine/RuntimeDyld.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/DynamicLibrary.h>
#include <llvm/Support/Memory.h>

#include "model/error.h"

namespace fusescope::cpu {
namespace {

/// Keeps an object's sections in one mapping, since its code reaches its constants by short offsets.
class OneBlock : public llvm::RTDyldMemoryManager {
 public:
  bool needsToReserveAllocationSpace() override { return true; }

  void reserveAllocationSpace(uintptr_t code, llvm::Align /*codeAlignment*/, uintptr_t constants,
                              llvm::Align /*constantAlignment*/, uintptr_t data,
                              llvm::Align /*dataAlignment*/) override {
    constexpr uintptr_t roomForAlignment = 1024;
    std::error_code error;
    m_block = llvm::sys::OwningMemoryBlock(
        llvm::sys::Memory::allocateMappedMemory(code + constants + data + roomForAlignment, nullptr,
                                                llvm::sys::Memory::MF_READ | llvm::sys::Memory::MF_WRITE, error));
  }

  uint8_t* allocateCodeSection(uintptr_t size, unsigned alignment, unsigned /*id*/, llvm::StringRef /*name*/) override {
    const uintptr_t start = llvm::alignTo(m_used, std::max(alignment, 1U));
    if (start + size > m_block.allocatedSize()) return nullptr;
    m_used = start + size;
    return static_cast<uint8_t*>(m_block.base()) + start;
  }

  uint8_t* allocateDataSection(uintptr_t size, unsigned alignment, unsigned id, llvm::StringRef name,
                               bool /*readOnly*/) override {
    return allocateCodeSection(size, alignment, id, name);
  }

  /// Kernels have no writable data. Returns true on failure.
  bool finalizeMemory(std::string* /*problem*/) override {
    return static_cast<bool>(llvm::sys::Memory::protectMappedMemory(
        m_block.getMemoryBlock(), llvm::sys::Memory::MF_READ | llvm::sys::Memory::MF_EXEC));
  }

 private:
  llvm::sys::OwningMemoryBlock m_block;
  uintptr_t m_used = 0;
};

struct LoadedObject {
  OneBlock memory;
  llvm::JITEventListener* debugger = nullptr;
  KernelEntry entry = nullptr;

  ~LoadedObject() {
    if (debugger) debugger->notifyFreeingObject(key());
  }
  [[nodiscard]] llvm::JITEventListener::ObjectKey key() const { return reinterpret_cast<std::uintptr_t>(this); }
};

}  // namespace

std::shared_ptr<const KernelEntry> loadObject(const std::string& object, const std::string& symbol, bool announce) {
  // Lets kernels call this process's C library: log, pow, sin.
  [[maybe_unused]] static const bool failed = llvm::sys::DynamicLibrary::LoadLibraryPermanently(nullptr);

  auto file = llvm::object::ObjectFile::createObjectFile(llvm::MemoryBufferRef(object, symbol));
  if (!file) throw internalError("cannot read a compiled kernel: {}", llvm::toString(file.takeError()));
  const auto loaded = std::make_shared<LoadedObject>();
  llvm::RuntimeDyld linker(loaded->memory, loaded->memory);
  const auto sections = linker.loadObject(**file);
  if (!linker.hasError()) linker.finalizeWithMemoryManagerLocking();
  if (linker.hasError()) throw internalError("cannot load a compiled kernel: {}", linker.getErrorString().str());
  loaded->entry = reinterpret_cast<KernelEntry>(linker.getSymbolLocalAddress(symbol));
  if (!loaded->entry) throw internalError("a compiled kernel lacks its entry, {}", symbol);
  if (announce) {
    loaded->debugger = llvm::JITEventListener::createGDBRegistrationListener();
    loaded->debugger->notifyObjectLoaded(loaded->key(), **file, *sections);
  }
  return {loaded, &loaded->entry};
}

}  // namespace fusescope::cpu
