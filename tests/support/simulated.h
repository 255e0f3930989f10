#pragma once

#include <utility>

#include <gtest/gtest.h>

#include "models/core/simulation.h"

namespace twinbed {

/// A test that elaborates a simulation. It runs once in the default mode and once in the exact one.
class Simulated : public testing::TestWithParam<bool> {
protected:
    void SetUp() override {
        static bool used = false;
        ASSERT_FALSE(std::exchange(used, true)) << "a process can hold one simulation; run these tests with ctest";
        simulation().exact = GetParam();
    }
};

inline std::string mode_name(const testing::TestParamInfo<bool>& mode) { return mode.param ? "exact" : "fast"; }

inline std::ostream& operator<<(std::ostream& stream, Time time) { return stream << time.ps << " ps"; }

}  // namespace twinbed
