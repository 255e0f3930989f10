#pragma once

#include <tlm>

#include "models/core/socket.h"

// This header is slow to compile. Include it only where a twinbed socket meets a plain TLM-2.0 one.

namespace twinbed {

using TlmInitiatorSocket =
    tlm::tlm_initiator_socket<32, tlm::tlm_base_protocol_types, 1, sc_core::SC_ZERO_OR_MORE_BOUND>;
using TlmTargetSocket = tlm::tlm_target_socket<32, tlm::tlm_base_protocol_types, 1, sc_core::SC_ZERO_OR_MORE_BOUND>;

TlmInitiatorSocket& tlm_socket(Initiator& initiator);
TlmTargetSocket& tlm_socket(Target& target);

}  // namespace twinbed
