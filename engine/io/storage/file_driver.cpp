// The HDF5 file driver through which an OrderedFile is read and written.
#include <fmt/core.h>
#include <hdf5.h>
#if __has_include(<H5FDdevelop.h>)
#include <H5FDdevelop.h>
#endif

#include <algorithm>
#include <limits>
#include <new>

#include "io/storage/ordered_file.hpp"
#include "lockstep/error.hpp"

namespace lockstep::storage {
namespace {

struct DriverFile : H5FD_t {
  OrderedFile* ordered;
};

OrderedFile& get_ordered_file(const H5FD_t* file) { return *static_cast<const DriverFile*>(file)->ordered; }

OrderedFile::Content classify_content(H5FD_mem_t type) {
  return type == H5FD_MEM_DRAW ? OrderedFile::Content::kValues : OrderedFile::Content::kMetadata;
}

/// Returns `failure` if `call` throws, since no exception may propagate through HDF5.
template <class Result, class Call>
Result call_without_throwing(Result failure, Call call) noexcept {
  try {
    return call();
  } catch (const std::exception&) {
    return failure;
  }
}

/// HDF5 reserves the identifiers 256 to 511 for drivers that are not recorded in files.
[[maybe_unused]] constexpr int kDriverIdentifier = 400;

// The driver enables none of HDF5's optional features, since each would merge or reorder writes.
H5FD_class_t make_driver_class() {
  H5FD_class_t driver{};
#ifdef H5FD_CLASS_VERSION
  driver.version = H5FD_CLASS_VERSION;
  driver.value = kDriverIdentifier;
#endif
  driver.name = "lockstep";
  driver.maxaddr = std::numeric_limits<std::int64_t>::max();
  driver.fc_degree = H5F_CLOSE_WEAK;
  driver.fapl_size = sizeof(void*);
  driver.open = [](const char*, unsigned, hid_t access, haddr_t) -> H5FD_t* {
    return new (std::nothrow) DriverFile{{}, *static_cast<OrderedFile* const*>(H5Pget_driver_info(access))};
  };
  driver.close = [](H5FD_t* file) -> herr_t {
    delete static_cast<DriverFile*>(file);
    return 0;
  };
  // Two handles to one file share no cache, so that the later one sees the later commits.
  driver.cmp = [](const H5FD_t* a, const H5FD_t* b) {
    return &get_ordered_file(a) == &get_ordered_file(b)              ? 0
           : std::less()(&get_ordered_file(a), &get_ordered_file(b)) ? -1
                                                                     : 1;
  };
  driver.query = [](const H5FD_t*, unsigned long* features) -> herr_t {
    *features = 0;
    return 0;
  };
  driver.alloc = [](H5FD_t* file, H5FD_mem_t type, hid_t, hsize_t size) -> haddr_t {
    return get_ordered_file(file).allocate(classify_content(type), size);
  };
  // Space at the end of the file is not released, since it may be in a partly filled page.
  driver.free = [](H5FD_t*, H5FD_mem_t, hid_t, haddr_t, hsize_t) -> herr_t { return 0; };
  driver.get_eoa = [](const H5FD_t* file, H5FD_mem_t) {
    return call_without_throwing<haddr_t>(HADDR_UNDEF, [file] { return get_ordered_file(file).end(); });
  };
  driver.set_eoa = [](H5FD_t* file, H5FD_mem_t, haddr_t address) -> herr_t {
    get_ordered_file(file).set_end(address);
    return 0;
  };
  driver.get_eof = [](const H5FD_t* file, H5FD_mem_t) {
    return call_without_throwing<haddr_t>(HADDR_UNDEF, [file] { return get_ordered_file(file).disk().size(); });
  };
  driver.read = [](H5FD_t* file, H5FD_mem_t, hid_t, haddr_t address, std::size_t size, void* bytes) {
    return call_without_throwing<herr_t>(-1, [=] {
      get_ordered_file(file).read(address, {static_cast<std::byte*>(bytes), size});
      return 0;
    });
  };
  driver.write = [](H5FD_t* file, H5FD_mem_t type, hid_t, haddr_t address, std::size_t size, const void* bytes) {
    get_ordered_file(file).write(classify_content(type), address, {static_cast<const std::byte*>(bytes), size});
    return herr_t{0};
  };
  const H5FD_mem_t free_lists[] = H5FD_FLMAP_DICHOTOMY;
  std::ranges::copy(free_lists, driver.fl_map);
  return driver;
}

hid_t get_driver_id() {
  static const H5FD_class_t driver = make_driver_class();
  static const hid_t id = hdf5::check(H5FDregister(&driver), "register the run file's driver");
  return id;
}

/// The superblock is of version 0, whose open-for-writing flag readers ignore. Everything else is in the format of
/// HDF5 1.10, which indexes a growing dataset by an extensible array, whose entries never move.
hdf5::Handle create_hdf5(const char* name, hid_t access) {
  const hdf5::Handle creation(H5Pcreate(H5P_FILE_CREATE), "create a property list");
  H5Pset_link_creation_order(creation, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED);
  H5Pset_attr_creation_order(creation, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED);
  hdf5::Handle file(H5Fcreate(name, H5F_ACC_EXCL, creation, access), "create the run file");
  hdf5::check(H5Fset_libver_bounds(file, H5F_LIBVER_V110, H5F_LIBVER_V110), "choose HDF5's format");
  return file;
}

}  // namespace

hdf5::Handle OrderedFile::open_hdf5() {
  const hdf5::Handle access(H5Pcreate(H5P_FILE_ACCESS), "create a property list");
  OrderedFile* const self = this;
  hdf5::check(H5Pset_driver(access, get_driver_id(), static_cast<const void*>(&self)), "choose the run file's driver");
  H5Pset_cache(access, 0, 0, 0, 1);  // Chunks are read and written whole, and need no cache.
  if (access_ != Access::kRead) H5Pset_libver_bounds(access, H5F_LIBVER_EARLIEST, H5F_LIBVER_V110);

  const char* name = disk_->name().c_str();
  if (access_ == Access::kCreate) return create_hdf5(name, access);
  return {H5Fopen(name, access_ == Access::kRead ? H5F_ACC_RDONLY : H5F_ACC_RDWR, access), "open it as HDF5"};
}

}  // namespace lockstep::storage
