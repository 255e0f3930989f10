// Plain TLM-2.0 modules that know nothing of twinbed, bound to its sockets.

#define SC_INCLUDE_DYNAMIC_PROCESSES
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include "models/core/frame_port.h"
#include "models/core/model.h"
#include "models/core/registers.h"
#include "models/core/tlm.h"
#include "tests/support/simulated.h"

namespace twinbed {
namespace {

using Data = std::vector<std::uint8_t>;

struct Plain : sc_core::sc_module {
    explicit Plain(const sc_core::sc_module_name& name) : sc_module(name) {
        in.register_b_transport(this, &Plain::take);
    }

    tlm::tlm_response_status access(tlm::tlm_command command, std::uint64_t address, Data& data, double delay_ns = 0) {
        tlm::tlm_generic_payload payload;
        payload.set_command(command);
        payload.set_address(address);
        payload.set_data_ptr(data.data());
        payload.set_data_length(data.size());
        payload.set_streaming_width(data.size());
        sc_core::sc_time delay(delay_ns, sc_core::SC_NS);
        out->b_transport(payload, delay);
        return payload.get_response_status();
    }

    void take(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
        received.assign(payload.get_data_ptr(), payload.get_data_ptr() + payload.get_data_length());
        received_at = sc_core::sc_time_stamp() + delay;
        payload.set_response_status(tlm::TLM_OK_RESPONSE);
    }

    tlm_utils::simple_initiator_socket<Plain> out{"out"};
    tlm_utils::simple_target_socket_optional<Plain> in{"in"};
    Data received;
    sc_core::sc_time received_at;
};

struct Delay : Model {
    using Model::Model;
    void accept(Time now, Packet frame) { out.send(now + 7_ns, std::move(frame)); }

    FrameIn in{this, "in", "", calls<&Delay::accept>};
    FrameOut out{this, "out", ""};
};

struct Peripheral : Model {
    using Model::Model;

    RegisterBank bank{this, 0x100};
    Register id{bank, 0x0, "id", "", Register::constant(0x04030201)};
    Register wide{bank, 0x4, "wide", "", {.bits = 40}};
};

using Sockets = Simulated;
INSTANTIATE_TEST_SUITE_P(, Sockets, testing::Bool(), mode_name);

TEST_P(Sockets, AFramePassesFromAndToPlainModulesWithItsDelay) {
    Plain plain("plain");
    Delay delay("delay");
    plain.out.bind(tlm_socket(delay.in.socket()));
    tlm_socket(delay.out.socket()).bind(plain.in);
    Data frame{1, 2, 3, 4, 5};
    sc_core::sc_spawn([&] { EXPECT_EQ(plain.access(tlm::TLM_WRITE_COMMAND, 0, frame, 20), tlm::TLM_OK_RESPONSE); });
    simulation().run();
    EXPECT_EQ(plain.received, frame);
    EXPECT_EQ(plain.received_at, sc_core::sc_time(27, sc_core::SC_NS));
    EXPECT_EQ(Packet::in_flight(), 0);
}

TEST_P(Sockets, APlainInitiatorReachesRegisters) {
    Plain plain("plain");
    Peripheral peripheral("peripheral");
    plain.out.bind(tlm_socket(peripheral.bank.socket()));
    Data block(16, 0xFF);
    Data odd(3);
    sc_core::sc_spawn([&] {
        plain.access(tlm::TLM_WRITE_COMMAND, 0, block);
        plain.access(tlm::TLM_READ_COMMAND, 0, block);
        EXPECT_EQ(plain.access(tlm::TLM_READ_COMMAND, 0, odd), tlm::TLM_ADDRESS_ERROR_RESPONSE);
    });
    simulation().run();
    EXPECT_EQ(block, (Data{1, 2, 3, 4, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0, 0, 0, 0, 0, 0, 0}));
}

}  // namespace
}  // namespace twinbed
