#pragma once

// A plain TLM-2.0 target that knows nothing of twinbed. It finds the greatest common divisor of two numbers.

#include <array>
#include <cstring>
#include <systemc>
#include <tlm>
#include <utility>

#include <tlm_utils/simple_target_socket.h>

class Gcd : public sc_core::sc_module {
public:
    tlm_utils::simple_target_socket<Gcd, 64> socket{"socket"};

    Gcd(const sc_core::sc_module_name& name, const sc_core::sc_time& step) : sc_module(name), step_(step) {
        socket.register_b_transport(this, &Gcd::b_transport);
        SC_THREAD(compute);
    }

private:
    using SC_CURRENT_USER_MODULE = Gcd;

    enum Word { a, b, busy };  // writing b starts it, and the result is in a

    void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
        const auto word = payload.get_address() / 4;
        if (word >= words_.size() || payload.get_data_length() != 4)
            return payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
        wait(std::exchange(delay, sc_core::SC_ZERO_TIME) + step_);
        if (payload.is_read()) std::memcpy(payload.get_data_ptr(), &words_[word], 4);
        if (payload.is_write()) std::memcpy(&words_[word], payload.get_data_ptr(), 4);
        if (payload.is_write() && word == b) started_.notify();
        payload.set_response_status(tlm::TLM_OK_RESPONSE);
    }

    void compute() {
        while (true) {
            wait(started_);
            words_[busy] = 1;
            while (words_[b] != 0) {
                words_[a] = std::exchange(words_[b], words_[a] % words_[b]);
                wait(step_);
            }
            words_[busy] = 0;
        }
    }

    sc_core::sc_time step_;
    std::array<std::uint32_t, 3> words_{};
    sc_core::sc_event started_;
};
