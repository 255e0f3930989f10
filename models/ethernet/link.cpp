#include <fmt/core.h>
#include <sysc/kernel/sc_simcontext.h>

#include "models/core/model.h"
#include "models/core/resource.h"
#include "models/core/ring.h"
#include "models/core/simulation.h"
#include "models/core/snapshot.h"
#include "models/core/stream.h"
#include "models/ethernet/bit_errors.h"
#include "models/ethernet/headers.h"
#include "models/ethernet/jack.h"

namespace twinbed::ethernet {

/// A cable and the line coding at its ends. The devices pace their frames at its rate.
/// Not modelled: the time that a link takes to come up, auto-negotiation, bursts of errors.
class Link final : public Model {
public:
    explicit Link(const sc_core::sc_module_name& name) : Model(name) {
        for (Parameter* live : std::initializer_list<Parameter*>{&up, &loss, &bit_error_rate}) {
            live->make_live([this] { negotiate(); });
        }
        reorder_delay.make_live();
        reorder.make_live({}, [this] { allow_reordering(); });
        if (*reorder > 0) allow_reordering();
    }

private:
    enum class State { up, cut, no_signal, fec_mismatch };

    class Direction : public Block {
    public:
        Direction(Link* link, const std::string& name, int number)
            : Block(link),
              in(this, name + ".in", "", calls<&Direction::carry>),
              out(this, name, ""),
              errors(path() + "." + name + ".bit_errors"),
              link_(*link),
              number_(number),
              losses_(path() + "." + name + ".loss"),
              delays_(path() + "." + name + ".reorder"),
              wire_(this, name, "The wire"),
              frames_(this, name + ".frames", "Frames that reached the other end"),
              bytes_(this, name + ".bytes", "Their bytes, without the FCS") {}

        FrameIn in;
        FrameOut out;
        BitErrors errors;

        /// With a timer a block is no longer private, so only a link that may reorder has one.
        void allow_reordering() {
            if (!late_timer_) late_timer_.emplace(this, picosecond_clock, calls<&Direction::release>);
        }

    private:
        struct Late {
            Time due;
            Packet frame;
        };

        void show(Snapshot& snapshot, bool is_active) {
            if (is_active && (*link_.loss > 0 || errors.possible() || *link_.reorder > 0 || !late_.empty()))
                snapshot.refuse("loses, damages or delays frames at random");
            snapshot.serves(busy_until_, busy_.ps);
        }

        void carry(Time now, Packet frame) {
            if (link_.state != State::up) [[unlikely]]
                return link_.lose_while_down(now, std::move(frame));
            const Time from = std::max(now, busy_until_);
            busy_until_ = from + frame->wire_time + link_.gap_time;
            busy_ += busy_until_ - from;
            wire_.use(from, busy_until_, frame->payload);
            if (frame->followed) [[unlikely]]
                wire_.credit((busy_until_ - from).ps);
            if (losses_.happens(*link_.loss)) [[unlikely]]
                return link_.lose_at_random(now, std::move(frame));
            if (errors.possible() && errors.strike(*frame)) [[unlikely]]
                link_.mark_damaged(now, *frame);
            if (late_timer_ && delays_.happens(*link_.reorder)) [[unlikely]]
                return hold_back(now, std::move(frame));
            pass_on(now, std::move(frame));
        }

        [[gnu::cold, gnu::noinline]] void hold_back(Time now, Packet frame) {
            link_.reordered.raise(now, [&] {
                return fmt::format(
                    "Frames came {} late, behind others, because {} is {}. Set it to 0, or have the receiver wait that "
                    "long.",
                    link_.reorder_delay.text(), link_.reorder.path(), *link_.reorder);
            });
            late_.push() = {std::max(now + *link_.reorder_delay, late_.empty() ? now : late_.back().due),
                            std::move(frame)};
            late_timer_->set(late_.front().due.ps);
        }

        void release(Cycle now) {
            Packet frame = late_.take().frame;
            if (!late_.empty()) late_timer_->set(late_.front().due.ps);
            pass_on(Time{now}, std::move(frame));
        }

        void pass_on(Time now, Packet frame) {
            ++frames_;
            bytes_ += frame->size();
            if (link_.capture.recorded()) [[unlikely]]
                link_.capture.frame(now + link_.delay, number_, frame->bytes());
            out.send(now + link_.delay, std::move(frame));
        }

        Link& link_;
        int number_;
        Random losses_;
        Random delays_;
        Time busy_until_;
        Time busy_;
        Resource wire_;
        Counter frames_;
        Counter bytes_;
        Ring<Late> late_;
        std::optional<Timer> late_timer_;
        Steady steady_{this, [this](Snapshot& snapshot, bool is_active) { show(snapshot, is_active); }};
    };

    class Plug final : public Port {
    public:
        Plug(Link* link, const std::string& name, Direction& leaving, Direction& arriving)
            : Port(link, name, "One end of the cable"), link_(*link), leaving_(leaving), arriving_(arriving) {
            leaving.in.hide();
            arriving.out.hide();
        }

        std::string_view kind() const override { return "cable end"; }
        Jack* jack = nullptr;

    private:
        bool drive(Port& other) override {
            jack = dynamic_cast<Jack*>(&other);
            if (jack) link_.plug_in(*jack, leaving_, arriving_);
            return jack != nullptr;
        }

        Link& link_;
        Direction& leaving_;
        Direction& arriving_;
    };

    Param<Length> length{this, "length", 2_m, "Length of the cable", between(0_m, 100'000_m), Origin::assumed};
    Param<Time> delay_per_metre{
        this, "delay_per_metre", 5_ns, "Propagation delay", between(0_ns, 1_us), Origin::datasheet};
    Param<BitRate> rate{this, "rate", 100_Gbps, "Rate at the MAC", between(BitRate{1e6}, 1600_Gbps), Origin::source};
    Param<std::string> fec{this, "fec", "auto", "The FEC that both ends must use; with auto they need only agree",
                           one_of({"auto", "off", "rs"})};
    Param<bool> up{this, "up", true, "Whether the cable is plugged in"};
    Param<double> loss{this, "loss", 0, "Chance that a frame vanishes", between(0.0, 1.0)};
    Param<double> bit_error_rate{this, "bit_error_rate", 0, "Chance that a bit flips, before FEC", between(0.0, 0.1)};

    Param<double> reorder{this, "reorder", 0, "Chance that a frame comes late, behind others", between(0.0, 1.0)};
    Param<Time> reorder_delay{this, "reorder_delay", 1_us, "By how much", between(1_ns, 1_s)};
    // Both directions add to these. Sums and earliest times do not depend on the order, so they share no state.
    Drop lost{this, "link-loss", "Frames lost at random"};
    Drop down{this, "link-down", "Frames sent while the link was down"};
    Drop mismatched{this, "fec-mismatch", "Frames sent while the two ends disagreed on FEC"};
    Finding damaged{this, "bit-errors", "Frames damaged by bit errors"};
    Finding reordered{this, "reordered", "Frames that were held back"};
    Capture capture{this, "capture", "Frames as they reach either end"};
    Probe up_probe{this, "up", 1, "The link is up"};

    Direction a_to_b{this, "a_to_b", 0};
    Direction b_to_a{this, "b_to_a", 1};
    Plug a{this, "a", a_to_b, b_to_a};
    Plug b{this, "b", b_to_a, a_to_b};

    State state = State::no_signal;
    Time state_since;
    bool may_reorder = false;
    Time delay;
    Time gap_time = Serializer(*rate).time_for(frame::gap_size);

    void plug_in(Jack& jack, Direction& leaving, Direction& arriving) {
        jack.tx_.connect(leaving.in);
        arriving.out.connect(jack.rx_);
        jack.negotiate_ = [this] { negotiate(); };
        jack.line_.rate = *rate;
    }

    void allow_reordering() {
        if (!may_reorder && sc_core::sc_start_of_simulation_invoked())
            throw InputError(
                fmt::format("{} can change only in a run that began with it above 0; set it so", reorder.path()));
        may_reorder = true;
        for (Direction* direction : {&a_to_b, &b_to_a}) direction->allow_reordering();
    }
    void start_of_simulation() override { negotiate(); }

    Time output_delay() const override { return Time::from_seconds(length->value * delay_per_metre->seconds()); }

    bool uses_fec() const {
        if (*fec != "auto") return *fec == "rs";
        return a.jack->fec_ == Fec::rs || b.jack->fec_ == Fec::rs;
    }

    State find_state() const {
        if (!*up) return State::cut;
        if (!a.jack->active_ || !b.jack->active_) return State::no_signal;
        const Fec wrong = uses_fec() ? Fec::off : Fec::rs;
        return a.jack->fec_ == wrong || b.jack->fec_ == wrong ? State::fec_mismatch : State::up;
    }

    void negotiate() {
        const State before = std::exchange(state, find_state());
        if (state != before) state_since = Simulation::now();
        delay = output_delay() + (uses_fec() ? fec_latency : Time{});
        up_probe.set(Simulation::now(), state == State::up ? 1 : 0);
        for (Direction* direction : {&a_to_b, &b_to_a}) direction->errors.configure(*bit_error_rate, uses_fec());
        for (Jack* jack : {a.jack, b.jack}) {
            jack->line_.up = state == State::up;
            jack->changed_();
        }
    }

    std::string explain_mismatch() const {
        const auto setting = [](const Jack& jack) {
            if (jack.fec_ == Fec::as_the_other_end) return jack.place() + " follows the link";
            return jack.place() + (jack.fec_ == Fec::rs ? " has RS-FEC on" : " has RS-FEC off");
        };
        return fmt::format(
            "The link is down, because its FEC settings disagree: {}, {}, and {} is {}. Use the same FEC at both ends; "
            "a VNx card of revision 2021 has none.",
            setting(*a.jack), setting(*b.jack), fec.path(), *fec);
    }

    [[gnu::cold, gnu::noinline]] void lose_while_down(Time now, Packet frame) {
        if (state == State::fec_mismatch) return mismatched(now, std::move(frame), [&] { return explain_mismatch(); });
        down(now, std::move(frame), [&] {
            if (state == State::cut)
                return fmt::format("Frames were lost while {} was off. Send them once it is on.", up.path());
            return fmt::format(
                "Frames were lost, because {} is in reset or in loopback. Clear its reset and loopback registers.",
                (a.jack->active_ ? b : a).jack->place());
        });
    }

    [[gnu::cold, gnu::noinline]] void lose_at_random(Time now, Packet frame) {
        lost(now, std::move(frame), [&] {
            return fmt::format("The link lost frames at random, because {} is {}. Set it to 0, or send them again.",
                               loss.path(), *loss);
        });
    }

    [[gnu::cold, gnu::noinline]] void mark_damaged(Time now, PacketData& frame) {
        frame.bad_fcs = true;
        damaged.raise(now, [&] {
            return fmt::format("Bit errors damaged frames, because {} is {}. Lower it{}.", bit_error_rate.path(),
                               *bit_error_rate, uses_fec() ? "" : ", or turn RS-FEC on");
        });
    }

    void finish(Time /*now*/) override {
        // A mismatch is normal while a driver sets one end after the other. It is a mistake if it stays.
        if (state == State::fec_mismatch && *mismatched == 0) {
            mismatched.finding().raise(state_since, [&] { return explain_mismatch(); });
        }
    }
};

const Models::Add<Link> link_model{"ethernet.link", "A full-duplex cable, with FEC and faults"};

}  // namespace twinbed::ethernet
