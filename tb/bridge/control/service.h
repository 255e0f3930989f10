#pragma once

#include "tb/bridge/control/commands.h"
#include "tb/bridge/control/wire.h"

namespace twinbed::control {

/// Carries requests out on a platform's devices, in the host program that calls it.
class Service {
public:
    /// One request on its way.
    struct Call {
        std::uint64_t peer = 0;
        Request request;
        std::span<const std::uint8_t> body;
        bool still = false;

        /// Set from another program, to end a wait or a poll with this status.
        std::optional<Status> cut_short{};

        Reply reply{};
        net::Message answer{};  ///< with room for the reply before its body
        bool names_files = false;
    };

    explicit Service(Lab& lab) : lab_(lab), devices_(lab.devices()), commands_(lab) {}

    /// Fills in the reply and the answer.
    void carry_out(Call& call);

    /// Frees a peer's buffers.
    void forget(std::uint64_t peer);

    Commands& commands() { return commands_; }

private:
    struct Buffer {
        std::uint64_t size;
        std::uint64_t owner;
    };

    void dispatch(Call& call);
    void sleep_until(const Call& call, Time time);
    void peek(Call& call);
    void poll(Call& call);
    void allocate(Call& call);
    void free(const Call& call);

    /// These throw InputError for what a request must not touch.
    Device& device_of(const Call& call) const;
    Device& registers_of(const Call& call, std::uint64_t size) const;
    Device& buffer_of(const Call& call, std::uint64_t size) const;

    Lab& lab_;
    std::vector<Device*> devices_;
    Commands commands_;
    std::map<std::pair<std::uint16_t, std::uint64_t>, Buffer> buffers_;  // by device and address
};

}  // namespace twinbed::control
