#pragma once

#include <cstdint>
#include <span>

#include "models/core/scope.h"

namespace twinbed::mcu {

/// A range of the host's addresses. It is closed at first, reads as zeros, and costs RAM only where it is touched.
class Mapping : Pinned {
public:
    enum class Use { write, execute };  ///< either includes reading, and excludes the other

    explicit Mapping(std::size_t size);
    ~Mapping();

    std::uint8_t* data() const { return bytes_.data(); }

    /// Opens the pages that a part of it touches. Returns false if the system refuses.
    bool open(std::size_t offset, std::size_t size, Use use) const;

private:
    std::span<std::uint8_t> bytes_;
};

}  // namespace twinbed::mcu
