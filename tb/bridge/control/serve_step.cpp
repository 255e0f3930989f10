#include <fmt/core.h>

#include "tb/bridge/control/listener.h"
#include "tb/bridge/control/service.h"
#include "tb/bridge/gate.h"
#include "tb/workloads/aocl/report.h"

namespace twinbed::control {
namespace {

/// Each client is a host program of its own, so one that waits holds up no other.
class Serve final : public Workload, bridge::Bridge {
public:
    using Workload::Workload;

private:
    /// A host program that serves one client after another.
    struct Session {
        std::optional<std::uint64_t> peer;
        std::optional<net::Input> request{};
        Service::Call call{};
        bool has_left = false;
    };

    Param<std::string> listen{this, "listen", "127.0.0.1:7420", "Where clients connect; port 0 takes any that is free"};
    Param<std::string> token_file{
        this, "token_file", "",
        "A file with the secret that clients must give; by default TWINBED_TOKEN, if it is set"};
    Param<Time> timeout{this, "timeout", 10_s, "Real time for which a client may leave a message unfinished or unread",
                        between(10_ms, 3600_s)};
    bridge::Timing timing{this, 0_s};
    Scope& part = add_part("control");
    Counter requests{&part, "requests", "Requests answered"};

    net::Address address;
    std::optional<Service> service;
    std::optional<aocl::Report> board_report;
    std::deque<Session> sessions;
    int failures = 0;

    std::optional<std::pair<int, std::uint64_t>> last_read;  // its device and address
    int repeated_reads = 0;

    void prepare() override {
        address = listen.blamed_for([&] { return net::Address::parse(*listen); });
        service.emplace(*lab);
        if (aocl::find_runtime(*lab)) board_report.emplace(this);
        lab->gate().add(*this);
        lab->gate().leave_opening_to_step();
    }

    void run() override {
        lab->gate().open();
        Host& host = lab->host();
        const auto is_done = [this] { return service->commands().asked_to_stop(); };
        while (!is_done() && !host.stopping()) host.doze(Time::never(), nullptr);
    }

    void conclude() override {
        if (board_report) board_report->write(*lab, *aocl::find_runtime(*lab));
        service->commands().stop_trace();
    }

    Identity identity() const override { return {part.path(), "control", timing, false}; }

    std::unique_ptr<net::Transport> open(net::Reactor& reactor) override {
        const std::string token = token_file.blamed_for([&] { return read_token(*token_file); });
        return listen.blamed_for([&] { return control::listen(reactor, address, token, bridge::real(*timeout)); });
    }

    static std::optional<Operation> operation_of(const net::Input& input) {
        if (input.kind != net::Input::Kind::data || input.bytes.size() < sizeof(Request)) return std::nullopt;
        return decode<Request>(input.bytes).operation;
    }

    /// Two reads of a counter may be to measure a rate by the wall clock. A third is taken as waiting for it.
    bool is_polling(const net::Input& input) const { return repeated_reads >= 2 && read_of(input) == last_read; }

    static std::optional<std::pair<int, std::uint64_t>> read_of(const net::Input& input) {
        if (operation_of(input) != Operation::read) return std::nullopt;
        const auto request = decode<Request>(input.bytes);
        return std::pair(int{request.device}, request.address);
    }

    Hold hold(const net::Input& input) const override {
        const Operation operation = operation_of(input).value_or(Operation::cancel);
        if (operation == Operation::read_buffer) return Hold::work;
        if (is_polling(input)) return Hold::traffic;
        return operation == Operation::cancel ? Hold::nothing : Hold::clock;
    }

    bool is_busy() const override {
        return std::ranges::any_of(sessions, [](const Session& session) { return session.request.has_value(); });
    }

    void handle(net::Input input) override {
        const auto read = read_of(input);
        const bool is_repeat = std::exchange(last_read, read) == read;
        repeated_reads = read ? 1 + (is_repeat ? std::min(repeated_reads, 1) : 0) : 0;
        const auto own = std::ranges::find(sessions, input.peer, &Session::peer);
        const std::optional<Operation> operation = operation_of(input);
        if (input.kind == net::Input::Kind::stalled) {
            for (Session& session : sessions) session.call.cut_short = Status::stalled;
        } else if (operation && operation != Operation::cancel) {
            begin(own == sessions.end() ? free_session() : *own, std::move(input));
        } else {
            if (input.kind == net::Input::Kind::failed) report_failure(net::text_of(input.bytes));
            if (own == sessions.end()) return;
            own->call.cut_short = Status::timed_out;
            own->has_left |= !operation;
        }
        lab->host().note_change();
    }

    static void begin(Session& session, net::Input input) {
        if (session.request) return;  // only a damaged recording has such a request
        session.peer = input.peer;
        const std::span<const std::uint8_t> bytes = session.request.emplace(std::move(input)).bytes;
        session.call = {*session.peer, decode<Request>(bytes), bytes.subspan(sizeof(Request)), session.request->flag};
    }

    Session& free_session() {
        const auto found = std::ranges::find_if(sessions, [](const Session& session) { return !session.peer; });
        if (found != sessions.end()) return *found;
        Session& added = sessions.emplace_back();
        lab->host().spawn([this, &added] { attend(added); });
        return added;
    }

    void attend(Session& session) {
        Host& host = lab->host();
        while (!host.stopping()) {
            if (session.request) {
                answer(session);
            } else if (session.has_left) {
                service->forget(session.peer.value());
                session = {};
            } else {
                host.doze(Time::never(), nullptr);
            }
        }
    }

    void answer(Session& session) {
        Service::Call& call = session.call;
        service->carry_out(call);
        session.request.reset();
        if (lab->host().stopping()) return;
        ++requests;
        send_out(Simulation::now(), call.peer, std::move(call.answer), call.names_files ? 0 : SIZE_MAX);
        lab->host().note_change();
    }

    void report_failure(const std::string& what) {
        constexpr int most_reported = 100;
        if (++failures > most_reported) return;
        const std::string message = fmt::format("The client at {}. Its connection was closed{}.", what,
                                                failures == most_reported ? "; no further ones are reported" : "");
        bridge::tell(message);
        lab->note("peer-failed", part.path(), message);
    }
};

const Workloads::Add<Serve> serve_step{
    "serve", "Offers the platform's devices by the control protocol, until a client says stop"};

}  // namespace
}  // namespace twinbed::control
