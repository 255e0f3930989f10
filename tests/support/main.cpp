#include <gtest/gtest.h>
#include <sysc/kernel/sc_externs.h>

int sc_main(int argc, char** argv) {
    testing::InitGoogleTest(&argc, argv);
    return RUN_ALL_TESTS();
}
