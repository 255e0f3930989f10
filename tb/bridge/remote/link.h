#pragma once

#include "tb/bridge/control/client.h"
#include "tb/bridge/gate.h"
#include "tb/bridge/remote/components.h"
#include "tb/output/result.h"
#include "tb/workloads/device.h"

namespace twinbed::remote {

inline Time end_of(const control::Answer& answer) { return {static_cast<std::int64_t>(answer.now)}; }

/// What ends a run whose card is gone.
class LinkError : public std::runtime_error {
public:
    LinkError(std::string where, const std::string& message) : std::runtime_error(message), where(std::move(where)) {}
    std::string where;
};

/// A connection to one card. Each call holds the whole simulation until it has been answered, so no simulated timeout
/// can overtake a reply. Calls throw LinkError, or InputError for a request that the server refuses.
class Link : Pinned {
public:
    /// `name` is the card's in this platform. Throws InputError.
    Link(Server& server, const std::string& name, bridge::Gate& gate);

    const Device::Metadata& metadata() const { return metadata_; }
    const std::string& address() const { return *server_.address; }

    /// The card begins no sooner than `start`, by this simulation's clock. In the answer `now` is by that clock too.
    control::Answer call(Time start, control::Request request, std::span<const std::uint8_t> body = {});

    // These return when they have ended.
    Time read(Time start, control::Operation operation, std::uint64_t address, std::span<std::uint8_t> data);
    Time write(Time start, control::Operation operation, std::uint64_t address, std::span<const std::uint8_t> data);

    /// One request, which may give up before `until`. The answer's value is the register's or field's.
    control::Answer poll(Time start, Time until, std::uint64_t address, const Device::Condition& condition);

    std::uint64_t allocate(std::int64_t size, int bank);

    /// Who waits for what, if the other end is a twin that has nothing left to do.
    std::optional<std::string> stall();
    /// What a twin at the other end has found since this connected.
    std::vector<Result::Finding> findings(Time now);

    Result::Bridge report(const char* kind) const;
    bool is_broken() const { return broken_; }

    /// Whether Ctrl-C had been pressed by the last reply. Unlike the signal, this is the same in a replay.
    bool was_interrupted() const { return interrupted_; }

private:
    control::Answer exchange(const control::Request& request, std::span<const std::uint8_t> body);
    net::Input ask(const control::Request& request, std::span<const std::uint8_t> body);
    std::string command(const char* name);
    void greet(const std::string& name);
    [[noreturn]] void break_off(const std::string& what);

    Server& server_;
    bridge::Gate& gate_;
    bridge::Tape& tape_ = gate_.tape();
    int channel_;
    std::optional<control::Client> client_;
    bool broken_ = false;
    bool interrupted_ = false;
    bool has_commands_ = true;
    std::string policy_;
    std::uint16_t device_ = 0;
    Device::Metadata metadata_{};
    std::uint64_t connected_at_ = 0;  // by the server's clock
    Time lag_;                        // by which that has run ahead of this simulation's since
};

}  // namespace twinbed::remote
