#include <memory>
#include <mutex>

#include <hdf5.h>

#include "core/base/error.h"
#include "formats/arrays/stored_array.h"

namespace unscatter::formats {
namespace {

/// Not every build of the library is thread-safe.
std::recursive_mutex& hdf5_mutex() {
  static std::recursive_mutex mutex;
  return mutex;
}

/// Any of the library's objects.
class Hdf5Id {
 public:
  explicit Hdf5Id(hid_t id) : id_(id) {
    if (id < 0) {
      throw InvalidInput("it is damaged or cut short, or is still being written");
    }
  }
  Hdf5Id(const Hdf5Id&) = delete;
  Hdf5Id& operator=(const Hdf5Id&) = delete;
  ~Hdf5Id() {
    const std::scoped_lock lock(hdf5_mutex());
    H5Idec_ref(id_);
  }

  [[nodiscard]] hid_t operator*() const { return id_; }

 private:
  hid_t id_;
};

/// For this thread.
void silence_hdf5() {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

Hdf5Id open_hdf5_file(const Path& path) {
  silence_hdf5();
  return Hdf5Id(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
}

StoredArray::Reader dataset_reader(const Path& path, const std::string& name) {
  const std::scoped_lock opening(hdf5_mutex());
  const auto dataset =
      std::make_shared<Hdf5Id>(H5Dopen2(*open_hdf5_file(path), name.c_str(), H5P_DEFAULT));
  return [dataset](const Box& box, std::span<float> values) {
    const std::scoped_lock lock(hdf5_mutex());
    silence_hdf5();
    const std::vector<hsize_t> start(box.start.begin(), box.start.end());
    const std::vector<hsize_t> count(box.count.begin(), box.count.end());
    const Hdf5Id stored(H5Dget_space(**dataset));
    const Hdf5Id wanted(H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr));
    if (H5Sselect_hyperslab(*stored, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr) <
            0 ||
        H5Dread(**dataset, H5T_NATIVE_FLOAT, *wanted, *stored, H5P_DEFAULT, values.data()) < 0) {
      throw InvalidInput("its data is damaged, or compressed by a plugin; expected gzip or none");
    }
  };
}

std::vector<double> wavelengths_on(hid_t dataset) {
  for (const char* name : {"wavelengths", "wavelength", "wavelengths_nm", "wavelength_nm"}) {
    if (H5Aexists(dataset, name) > 0) {
      const Hdf5Id attribute(H5Aopen(dataset, name, H5P_DEFAULT));
      const hssize_t count = H5Sget_simple_extent_npoints(*Hdf5Id(H5Aget_space(*attribute)));
      std::vector<double> values(count > 1 && count <= 100'000 ? count : 0);
      if (!values.empty() && H5Aread(*attribute, H5T_NATIVE_DOUBLE, values.data()) >= 0) {
        return values;
      }
    }
  }
  return {};
}

std::optional<StoredArray> dataset_at(hid_t file, const Path& path, const std::string& name) {
  const Hdf5Id dataset(H5Dopen2(file, name.c_str(), H5P_DEFAULT));
  const Hdf5Id type(H5Dget_type(*dataset));
  const Hdf5Id space(H5Dget_space(*dataset));
  const H5T_class_t kind = H5Tget_class(*type);
  std::vector<hsize_t> lengths(std::max(H5Sget_simple_extent_ndims(*space), 0));
  if (lengths.empty() || (kind != H5T_INTEGER && kind != H5T_FLOAT)) {
    return std::nullopt;
  }
  H5Sget_simple_extent_dims(*space, lengths.data(), nullptr);
  const char integer = H5Tget_sign(*type) == H5T_SGN_NONE ? 'u' : 'i';
  return StoredArray{.name = name,
                     .shape = {lengths.begin(), lengths.end()},
                     .type = {.kind = kind == H5T_FLOAT ? 'f' : integer,
                              .bytes = static_cast<int>(H5Tget_size(*type))},
                     .wavelengths_nm = wavelengths_on(*dataset),
                     .reader = [path, name] { return dataset_reader(path, name); }};
}

}  // namespace

std::vector<StoredArray> open_hdf5(const Path& path) {
  const std::scoped_lock lock(hdf5_mutex());
  const Hdf5Id file = open_hdf5_file(path);
  std::vector<std::string> names;
  const auto note = [](hid_t /*root*/, const char* name, const auto* object, void* list) -> herr_t {
    if (object->type == H5O_TYPE_DATASET) {
      static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    }
    return 0;
  };
  if (H5Ovisit2(*file, H5_INDEX_NAME, H5_ITER_INC, note, &names, H5O_INFO_BASIC) < 0) {
    throw InvalidInput("its list of datasets is damaged");
  }
  std::vector<StoredArray> arrays;
  for (const std::string& name : names) {
    if (std::optional<StoredArray> array = dataset_at(*file, path, name)) {
      arrays.push_back(std::move(*array));
    }
  }
  return arrays;
}

}  // namespace unscatter::formats
