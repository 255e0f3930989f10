#include "tb/tflite/flat_table.h"

#include <flatbuffers/flatbuffers.h>

#include "models/core/error.h"

namespace twinbed::tflite {
namespace {

const std::uint8_t* as_octets(const char* at) { return reinterpret_cast<const std::uint8_t*>(at); }
const flatbuffers::Table& as_table(const char* at) { return *reinterpret_cast<const flatbuffers::Table*>(at); }
flatbuffers::Verifier verifier_of(std::span<const char> file) {
    return flatbuffers::Verifier(as_octets(file.data()), file.size());  // NOLINT(modernize-return-braced-init-list)
}
flatbuffers::voffset_t slot_of(int field) { return flatbuffers::FieldIndexToOffset(field); }

void require_intact(bool intact) {
    if (!intact) refuse_as_damaged();
}

}  // namespace

void refuse_as_damaged() { throw InputError("the model is truncated or damaged; copy or convert it again"); }

FlatTable::FlatTable(std::span<const char> file, const char* table) : file_(file), table_(table) {
    if (!exists()) return;
    flatbuffers::Verifier verifier = verifier_of(file_);
    require_intact(verifier.VerifyTableStart(as_octets(table_)));
    // The whole table, so that a file is refused even if all that it has lost is a field that is not read.
    constexpr flatbuffers::voffset_t size_slot = 2;
    require_intact(verifier.VerifyFromPointer(as_octets(table_), as_table(table_).GetOptionalFieldOffset(size_slot)));
}

FlatTable FlatTable::root(std::span<const char> file) { return {file, FlatTable(file, nullptr).follow(file.data())}; }

template <class T>
T FlatTable::scalar(int field, T otherwise) const {
    if (!exists()) return otherwise;
    require_intact(as_table(table_).VerifyField<T>(verifier_of(file_), slot_of(field), sizeof(T)));
    return as_table(table_).GetField<T>(slot_of(field), otherwise);
}

template std::uint8_t FlatTable::scalar(int, std::uint8_t) const;
template std::int32_t FlatTable::scalar(int, std::int32_t) const;
template std::uint32_t FlatTable::scalar(int, std::uint32_t) const;
template std::uint64_t FlatTable::scalar(int, std::uint64_t) const;
template float FlatTable::scalar(int, float) const;

std::string_view FlatTable::text(int field) const {
    const std::span<const char> letters = vector(field, 1);
    return {letters.data(), letters.size()};
}

FlatTable FlatTable::table(int field) const { return {file_, target(field)}; }

FlatTable FlatTable::element(int field, std::int64_t index) const {
    require_intact(index >= 0 && index < count(field));
    return {file_, follow(&numbers<std::uint32_t>(field).bytes[index * sizeof(std::uint32_t)])};
}

const char* FlatTable::follow(const char* offset) const {
    const flatbuffers::uoffset_t distance = verifier_of(file_).VerifyOffset(offset - file_.data());
    require_intact(distance != 0);
    return offset + distance;
}

const char* FlatTable::target(int field) const {
    const flatbuffers::voffset_t position = exists() ? as_table(table_).GetOptionalFieldOffset(slot_of(field)) : 0;
    return position == 0 ? nullptr : follow(table_ + position);
}

std::span<const char> FlatTable::vector(int field, std::size_t element_size) const {
    const char* start = target(field);
    if (start == nullptr) return {};
    require_intact(verifier_of(file_).VerifyVectorOrString(as_octets(start), element_size));
    const auto length = flatbuffers::ReadScalar<flatbuffers::uoffset_t>(start);
    return {start + sizeof length, length * element_size};
}

}  // namespace twinbed::tflite
