#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "tb/tflite/model.h"

namespace twinbed::tflite {

/// Throws the InputError for a file whose structure is broken.
[[noreturn]] void refuse_as_damaged();

/// A FlatBuffers table that is read by field number. Each access is checked first, and throws InputError if it would
/// leave the file. A table that is absent reads as one with no fields.
class FlatTable {
public:
    static FlatTable root(std::span<const char> file);

    bool exists() const { return table_ != nullptr; }

    /// For uint8_t, int32_t, uint32_t, uint64_t and float.
    template <class T>
    T scalar(int field, T otherwise = 0) const;

    template <class T>
    Numbers<T> numbers(int field) const {
        return {vector(field, sizeof(T))};
    }

    std::string_view text(int field) const;
    FlatTable table(int field) const;

    /// The length of a vector of tables, and one of them.
    std::int64_t count(int field) const { return numbers<std::uint32_t>(field).size(); }
    FlatTable element(int field, std::int64_t index) const;

private:
    FlatTable(std::span<const char> file, const char* table);

    const char* follow(const char* offset) const;
    const char* target(int field) const;
    std::span<const char> vector(int field, std::size_t element_size) const;

    std::span<const char> file_;
    const char* table_;
};

}  // namespace twinbed::tflite
