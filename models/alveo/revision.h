#pragma once

namespace twinbed::alveo {

/// The two releases of VNx that are modelled. They differ in register maps, FIFO depths, padding and FEC.
enum class Revision { of_2021, of_2025 };

template <class T>
constexpr T by_revision(Revision revision, T in_2021, T in_2025) {
    return revision == Revision::of_2021 ? in_2021 : in_2025;
}

}  // namespace twinbed::alveo
