#include "formats/nifti/nifti.h"

#include <algorithm>
#include <cstring>

#include <fmt/format.h>
#include <nifti2_io.h>
#include <zlib.h>

#include "core/base/check.h"
#include "core/base/text.h"
#include "formats/kinds/file_kind.h"

namespace unscatter::formats {

/// nifti_clib's reading of a header, without what it points to.
struct NiftiHeader::Fields : nifti_image {};

namespace {

using Converter = void (*)(const std::byte* stored, const nifti_image& image,
                           std::span<float> values);

template <class Stored>
void convert_values(const std::byte* stored, const nifti_image& image, std::span<float> values) {
  const bool is_scaled = image.scl_slope != 0;
  for (float& value : values) {
    Stored own{};
    std::memcpy(&own, stored, sizeof own);
    stored += sizeof own;
    value =
        static_cast<float>(is_scaled ? static_cast<double>(own) * image.scl_slope + image.scl_inter
                                     : static_cast<double>(own));
  }
}

/// Null for a type that is not one real number.
Converter converter_of(int datatype) {
  constexpr auto kConverters =
      std::to_array<std::pair<int, Converter>>({{DT_UINT8, convert_values<std::uint8_t>},
                                                {DT_INT8, convert_values<std::int8_t>},
                                                {DT_UINT16, convert_values<std::uint16_t>},
                                                {DT_INT16, convert_values<std::int16_t>},
                                                {DT_UINT32, convert_values<std::uint32_t>},
                                                {DT_INT32, convert_values<std::int32_t>},
                                                {DT_UINT64, convert_values<std::uint64_t>},
                                                {DT_INT64, convert_values<std::int64_t>},
                                                {DT_FLOAT32, convert_values<float>},
                                                {DT_FLOAT64, convert_values<double>}});
  const auto* found = std::ranges::find(kConverters, datatype, &std::pair<int, Converter>::first);
  return found == kConverters.end() ? nullptr : found->second;
}

/// The library would print its own complaints, and guess at some faults.
template <class Header>
void check_header(const Header& header) {
  if (!is_any_of(std::string_view(std::data(header.magic), 3), {"n+*", "ni*"})) {
    throw InvalidInput(
        "it is the header of an Analyze pair, which does not say which side is left; expected "
        "NIfTI");
  }
  check_within("its number of axes", static_cast<double>(header.dim[0]), {.low = 2, .high = 7});
  double values = 1;
  for (int axis = 1; axis <= header.dim[0]; ++axis) {
    const auto size = static_cast<double>(header.dim[axis]);
    check_within(fmt::format("its size along axis {}", axis), size, {.low = 1, .high = 1e6});
    if (axis > 4 && size > 1) {
      throw InvalidInput(fmt::format("it has {} axes; expected at most x, y, z and time", axis));
    }
    values *= size;
  }
  check_within("its number of values", values, {.low = 1, .high = 1e15});
  check_within("its vox_offset", static_cast<double>(header.vox_offset), {.low = 0, .high = 1e9});
  if (converter_of(header.datatype) == nullptr) {
    throw InvalidInput(fmt::format("its values are {}; expected integers or real numbers",
                                   nifti_datatype_string(header.datatype)));
  }
}

/// None if the bytes do not start with this version's size, in either order.
template <class Header>
std::optional<nifti_image> image_of(std::string_view bytes, int version,
                                    nifti_image* (*convert)(Header, const char*)) {
  Header header{};
  bytes.copy(reinterpret_cast<char*>(&header), sizeof header);
  const bool is_swapped = header.sizeof_hdr != sizeof header;
  if (is_swapped) {
    swap_nifti_header(&header, version);
  }
  if (header.sizeof_hdr != sizeof header) {
    return std::nullopt;
  }
  if (bytes.size() < sizeof header) {
    throw InvalidInput("it is cut short inside its header");
  }
  check_header(header);
  std::fill(std::begin(header.dim) + header.dim[0] + 1, std::end(header.dim), 1);
  const std::unique_ptr<nifti_image, decltype(&nifti_image_free)> made(convert(header, nullptr),
                                                                       nifti_image_free);
  if (!made) {
    throw InvalidInput("its header is faulty");
  }
  nifti_image image = *made;
  image.swapsize = is_swapped ? image.nbyper : 0;
  image.nifti_type = version == 1 ? NIFTI_FTYPE_NIFTI1_1 : NIFTI_FTYPE_NIFTI2_1;
  const bool is_pair = header.magic[1] == 'i';
  image.iname_offset = std::max<std::int64_t>(static_cast<std::int64_t>(header.vox_offset),
                                              is_pair ? 0 : sizeof header + 4);
  return image;
}

template <class Header>
std::string header_bytes(nifti_image image, int (*convert)(const nifti_image*, Header*),
                         std::string_view magic) {
  Header header{};
  image.iname_offset = sizeof header + 4;
  if (convert(&image, &header) != 0) {
    throw std::runtime_error("cannot make a NIfTI header of these sizes");
  }
  magic.copy(std::data(header.magic), sizeof header.magic);
  header.vox_offset = sizeof header + 4;
  return std::string(reinterpret_cast<const char*>(&header), sizeof header) + std::string(4, 0);
}

/// It reads a plain file too, whatever its name.
CompressedFile open_to_read(const Path& path) {
  open_input(path);
  CompressedFile file(gzopen(path.c_str(), "rb"), gzclose);
  if (!file) {
    throw InvalidInput("cannot open " + path.string());
  }
  return file;
}

/// Floats hardly shrink, so the quickest level does as well as any.
CompressedFile open_to_write(const Path& draft, const Path& name) {
  const bool compresses = lower_case(name.extension().string()) == ".gz";
  return {gzopen(draft.c_str(), compresses ? "wb1" : "wbT"), gzclose};
}

/// The library gives -1 for damage.
std::int64_t read_some(const CompressedFile& file, void* bytes, std::size_t count) {
  return gzread(file.get(), bytes, count);
}

/// Of a pair, the file with this ending. A single file holds both header and values.
Path part_of(const Path& path, const std::string& ending) {
  if (kind_of(path) != FileKind::kNiftiPair) {
    return path;
  }
  const Path packed = Path(path).replace_extension(ending + ".gz");
  return exists(packed) ? packed : Path(path).replace_extension(ending);
}

NiftiHeader header_in(const Path& path) {
  std::string bytes(NiftiHeader::kMostBytes, 0);
  bytes.resize(
      std::max<std::int64_t>(read_some(open_to_read(path), bytes.data(), bytes.size()), 0));
  return in_context(path.string(), [&] { return NiftiHeader(bytes); });
}

}  // namespace

bool has_nifti_name(const Path& path) {
  const std::string name = lower_case(path.filename().string());
  return name.ends_with(".nii") || name.ends_with(".nii.gz");
}

NiftiHeader::NiftiHeader(std::string_view bytes) {
  std::optional<nifti_image> image = image_of(bytes, 1, nifti_convert_n1hdr2nim);
  image = image ? image : image_of(bytes, 2, nifti_convert_n2hdr2nim);
  if (!image) {
    throw InvalidInput("it does not begin with a NIfTI header");
  }
  fields_ = std::make_shared<Fields>(Fields{*image});
}

std::array<std::int64_t, 4> NiftiHeader::size() const {
  return {fields_->dim[1], fields_->dim[2], fields_->dim[3], fields_->dim[4]};
}

std::array<double, 3> NiftiHeader::voxel_size() const {
  return {fields_->dx, fields_->dy, fields_->dz};
}

std::array<std::array<double, 4>, 3> NiftiHeader::affine() const {
  const nifti_dmat44& form = fields_->sform_code > 0 ? fields_->sto_xyz : fields_->qto_xyz;
  return {std::to_array(form.m[0]), std::to_array(form.m[1]), std::to_array(form.m[2])};
}

std::string NiftiHeader::type_name() const {
  return lower_case(nifti_datatype_string(fields_->datatype));
}

bool NiftiHeader::holds_labels() const {
  return fields_->intent_code == NIFTI_INTENT_LABEL ||
         fields_->intent_code == NIFTI_INTENT_NEURONAME;
}

NiftiHeader NiftiHeader::split(std::array<int, 3> parts, std::int64_t volumes, std::int64_t stride,
                               const std::string& description) const {
  Fields image = *fields_;
  for (int axis = 0; axis < 3; ++axis) {
    // The first part's centre lies this far from its voxel's.
    const double aside = (1.0 / parts[axis] - 1) / 2;
    for (nifti_dmat44* form : {&image.qto_xyz, &image.sto_xyz}) {
      for (int row = 0; row < 3; ++row) {
        form->m[row][3] += aside * form->m[row][axis];
        form->m[row][axis] /= parts[axis];
      }
    }
    image.dim[axis + 1] *= parts[axis];
    image.pixdim[axis + 1] /= parts[axis];
    if (parts[axis] > 1 && (image.slice_dim == 0 ? 3 : image.slice_dim) == axis + 1) {
      image.slice_code = 0;  // The new slices were never taken at any time.
      image.slice_start = image.slice_end = 0;
      image.slice_duration = 0;
    }
  }
  image.dim[4] = volumes;
  image.dt = image.pixdim[4] *= static_cast<double>(stride);
  image.ndim = image.dim[0] = volumes > 1 ? 4 : std::min<std::int64_t>(image.dim[0], 3);
  std::tie(image.nx, image.ny, image.nz, image.nt) =
      std::tuple(image.dim[1], image.dim[2], image.dim[3], image.dim[4]);
  std::tie(image.dx, image.dy, image.dz) =
      std::tuple(image.pixdim[1], image.pixdim[2], image.pixdim[3]);
  std::tie(image.qoffset_x, image.qoffset_y, image.qoffset_z) =
      std::tuple(image.qto_xyz.m[0][3], image.qto_xyz.m[1][3], image.qto_xyz.m[2][3]);
  image.datatype = DT_FLOAT32;
  image.nbyper = sizeof(float);
  // A mean of several frames no longer follows the distribution that one frame's intent names.
  image.intent_code = NIFTI_INTENT_NONE;
  image.intent_p1 = image.intent_p2 = image.intent_p3 = 0;
  std::ranges::fill(image.intent_name, 0);
  image.scl_slope = 1;
  image.scl_inter = 0;
  std::ranges::fill(image.descrip, 0);
  description.copy(std::data(image.descrip), sizeof image.descrip - 1);

  NiftiHeader header = *this;
  header.fields_ = std::make_shared<Fields>(image);
  return header;
}

std::string NiftiHeader::bytes() const {
  nifti_image image = *fields_;
  if (image.nifti_type == NIFTI_FTYPE_NIFTI1_1 && std::ranges::max(size()) <= INT16_MAX) {
    return header_bytes(image, nifti_convert_nim2n1hdr, "n+1");
  }
  image.nifti_type = NIFTI_FTYPE_NIFTI2_1;
  return header_bytes(image, nifti_convert_nim2n2hdr, {"n+2\0\r\n\032\n", 8});
}

NiftiReader::NiftiReader(const Path& path)
    : path_(part_of(path, ".img")),
      file_(open_to_read(path_)),
      header_(header_in(part_of(path, ".hdr"))) {
  const nifti_image& image = *header_.fields_;
  if (open_input(path_).get() != 0x1F) {
    const auto present =
        (static_cast<std::int64_t>(std::filesystem::file_size(path_)) - image.iname_offset) /
        image.nbyper;
    if (present < image.nvox) {
      refuse_as_cut(std::max<std::int64_t>(present, 0));
    }
  }
  if (gzseek(file_.get(), image.iname_offset, SEEK_SET) < 0) {
    refuse_as_cut(0);
  }
}

void NiftiReader::refuse_as_cut(std::int64_t values_present) const {
  const auto [x, y, z, volumes] = header_.size();
  throw InvalidInput(fmt::format(
      "{} is cut short: it ends in volume {} of {}, after {} of its {} values", path_.string(),
      values_present / (x * y * z) + 1, volumes, values_present, header_.fields_->nvox));
}

// Compressed data ends with its checksum.
void NiftiReader::check_end() {
  std::array<char, 4096> rest{};
  int status = Z_OK;
  const auto read_on = [&] {
    while (read_some(file_, rest.data(), rest.size()) > 0) {
    }
    gzerror(file_.get(), &status);
  };
  read_on();
  if (status == Z_OK) {
    // If the file ran out just as the values did, zlib notices only when it is made to look again.
    gzclearerr(file_.get());
    read_on();
  }
  if (status != Z_OK) {
    throw InvalidInput(path_.string() +
                       (status == Z_BUF_ERROR
                            ? " is cut short in its last bytes, so its values cannot be checked"
                            : " is damaged: its compressed data is faulty"));
  }
}

void NiftiReader::read(std::span<float> values) {
  const nifti_image& image = *header_.fields_;
  stored_.resize(values.size() * image.nbyper);
  const std::int64_t count = read_some(file_, stored_.data(), stored_.size());
  if (count >= 0 && count < std::ssize(stored_)) {
    refuse_as_cut(values_read_ + count / image.nbyper);
  }
  values_read_ += std::ssize(values);
  if (count < 0 || values_read_ == image.nvox) {
    check_end();
  }
  if (image.swapsize > 1) {
    nifti_swap_Nbytes(std::ssize(values), image.swapsize, stored_.data());
  }
  converter_of(image.datatype)(stored_.data(), image, values);
}

NiftiWriter::NiftiWriter(const OutputFile& output, const NiftiHeader& header)
    : path_(output.path()), file_(open_to_write(output.draft(), path_)) {
  const std::string bytes = header.bytes();
  write(std::as_bytes(std::span(bytes)));
}

void NiftiWriter::write(std::span<const std::byte> bytes) {
  if (!file_ || gzfwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) {
    throw std::system_error(errno, std::generic_category(), "cannot write " + path_.string());
  }
}

void NiftiWriter::append(std::span<const float> values) {
  write(std::as_bytes(values));
}

void NiftiWriter::finish() {
  if (gzclose(file_.release()) != Z_OK) {
    throw std::system_error(errno, std::generic_category(), "cannot write " + path_.string());
  }
}

}  // namespace unscatter::formats
