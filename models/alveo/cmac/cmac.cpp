#include "models/alveo/cmac/paths.h"
#include "models/ethernet/headers.h"

namespace twinbed::alveo {
namespace {

using ethernet::Fec;

/// The 100 GbE MAC kernel. On the card, logic beside it brings the link up; here the link is up at once.
class Cmac final : public Kernel {
public:
    explicit Cmac(const sc_core::sc_module_name& name) : Kernel(name) {
        tx.loop.connect_inside(rx.loop);
        add_status();
        add_unused();
        registers.add(
            base + 0x2B0, "stat_pm_tick", "1 takes a snapshot of the statistics, and restarts them",
            {.access = Register::Access::write_only, .bits = 1, .written = [this](Time now, std::uint64_t on) {
                 if (on != 0) tick(now);
             }});
        if (card.revision() == Revision::of_2021) return;
        registers.add(0x1000, "rsfec_config_ind_corr", "RS-FEC's indication and correction: 7 with FEC, 0 without");
        registers.add(0x107C, "rsfec_config_enable", "3 turns RS-FEC on and 0 off, at the next reset",
                      {.bits = 2, .written = [this](Time, std::uint64_t value) { wants_fec = value == 3; }});
    }

private:
    std::uint32_t base = by_revision(0x1000, 0);
    KernelRegisters registers{this, 0x2000};
    Register gt_reset = control(0x000, "gt_reset_reg", "Bit 0 holds the transceivers in reset", 0);
    Register reset = control(0x004, "reset_reg", "Bit 31 holds TX in reset, and bit 30 RX", 0);
    Register conf_tx = control(0x00C, "conf_tx", "Bit 0 enables TX; 0x10 while the link is down", 1);
    Register conf_rx = control(0x014, "conf_rx", "Bit 0 enables RX", 1);
    Register gt_loopback = control(0x090, "gt_loopback", "Bit 0 returns TX to RX inside the transceivers", 0);
    Register cycle_count{registers,
                         base + 0x2B8,
                         "stat_cycle_count",
                         "CMAC cycles between the last two snapshots",
                         {.access = Register::Access::read_only, .bits = 64}};

    CmacSettings settings{this};
    CmacTx tx{this, settings, registers, base};
    CmacRx rx{this, settings, registers, base};
    ethernet::Jack jack{this, "line", "The QSFP28 cage", rx.line, tx.line, Fec::off, [this] { line_changed(); }};
    Finding fec_not_applied{this, "fec-not-applied", "RS-FEC was set without the reset that applies it"};

    bool wants_fec = false;
    bool was_up = false;
    bool was_down_since_read = false;
    Time last_tick;

    Register control(std::uint32_t offset, const char* name, const char* doc, std::uint64_t initially) {
        return {registers, base + offset, name, doc, {.reset = initially, .written = [this](Time, std::uint64_t) {
                                                          apply();
                                                      }}};
    }

    void start_of_simulation() override {
        settings.has_cable = jack.is_connected();
        settings.first_beat_time = Serializer(jack.line().rate).time_for(ethernet::frame::size_on_wire(beat_bytes));
        tx.set_rate(jack.line().rate);
        conf_tx[0] = is_up() ? 1 : remote_fault;
    }

    static constexpr std::uint64_t remote_fault = 0x10;

    bool in_reset() const { return (*gt_reset & 1) != 0 || *reset >> 30 != 0; }
    bool is_up() const { return settings.loopback ? !in_reset() : jack.line().up; }

    void apply() {
        if (in_reset()) settings.fec = wants_fec;
        settings.loopback = (*gt_loopback & 1) != 0;
        jack.configure(!in_reset() && !settings.loopback, settings.fec ? Fec::rs : Fec::off);
        line_changed();
    }

    void line_changed() {
        if (is_up() != was_up) conf_tx[0] = is_up() ? 1 : remote_fault;
        was_down_since_read |= was_up && !is_up();
        was_up = is_up();
        // While the link is down, the link is what loses frames: it knows why.
        settings.tx_enabled = !in_reset() && ((*conf_tx & 1) != 0 || !is_up());
        settings.rx_enabled = !in_reset() && (*conf_rx & 1) != 0;
    }

    void tick(Time now) {
        tx.statistics.tick();
        rx.statistics.tick();
        const Clock mac_clock(*settings.frequency);
        cycle_count[0] = mac_clock.next_cycle(now) - mac_clock.next_cycle(std::exchange(last_tick, now));
    }

    void add_while_up(std::uint32_t offset, const char* name, const char* doc, std::uint64_t up, std::uint64_t down) {
        registers.add(offset, name, doc, Register::shows([=, this](Time) { return is_up() ? up : down; }));
    }

    void add_status() {
        constexpr std::uint64_t all_lanes = 0xF'FFFF;
        Register::Spec status = Register::shows([this](Time) { return is_up() && !was_down_since_read ? 0x3 : 0xC0; });
        status.after_read = [this] { was_down_since_read = !is_up(); };
        status.fields = {{"link", 0}, {"aligned", 1}, {"local_fault", 6}};
        registers.add(base + 0x204, "stat_rx_status",
                      "0x3 up, 0xC0 down. A fault stays until it is read, so read twice", status);
        registers.add(base + 0x200, "stat_tx_status", "Bit 0: local fault",
                      Register::shows([this](Time) { return in_reset() ? 1 : 0; }));
        add_while_up(base + 0x20C, "stat_rx_block_lock", "A bit per PCS lane", all_lanes, 0);
        add_while_up(base + 0x210, "stat_rx_lane_sync", "A bit per PCS lane", all_lanes, 0);
        registers.add(base + 0x020, "core_mode", "1: CAUI-4", Register::constant(1));
        registers.add(base + 0x024, "version", "Major in bits 15:8, minor in 7:0", Register::constant(0x0301));
        if (card.revision() == Revision::of_2021) {
            add_while_up(base + 0x080, "led_status", "Bit 0 link, 4 RX aligned, 8 transceivers locked", 0x111, 0x100);
        }
    }

    void add_unused() {
        registers.add(base + 0x008, "mode", "No effect here");
        registers.add(base + 0x208, "stat_status", "Always 0 here", Register::constant(0));
        registers.add(base + 0x214, "stat_rx_lane_sync_err", "Always 0 here", Register::constant(0));
        registers.add(base + 0x260, "stat_an_link_ctl", "Always 0: there is no auto-negotiation",
                      Register::constant(0));
        registers.add(base + 0x264, "stat_lt_status", "Always 0: there is no link training", Register::constant(0));
        if (card.revision() == Revision::of_2025) registers.add(0x0CC, "user_reg0", "No effect");
    }

    void finish(Time now) override {
        if (wants_fec == settings.fec) return;
        fec_not_applied.raise(now, [] {
            return "rsfec_config_enable was changed, but the CMAC was not reset afterwards, so the change had no "
                   "effect. Write 0xC0000000 and then 0 to reset_reg.";
        });
    }
};

const Models::Add<Cmac> cmac_model{"vnx.cmac", "The 100 GbE MAC, with its clock crossings and statistics", "alveo"};

}  // namespace
}  // namespace twinbed::alveo
