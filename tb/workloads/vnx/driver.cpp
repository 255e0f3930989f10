#include "tb/workloads/vnx/driver.h"

#include <fmt/core.h>

#include "models/core/error.h"

namespace twinbed::vnx {
namespace {

// The notebooks go on whatever the link's status is, and so do these programs, after this long.
constexpr Time patience = 50_ms;

}  // namespace

KernelDriver::KernelDriver(Device& card, std::string kernel, const char* design)
    : card_(&card), kernel_(std::move(kernel)) {
    if (card.metadata().kernels.contains(kernel_)) return;
    throw InputError(fmt::format("{} has no kernel {}; give it the design {}, built with that interface",
                                 card.metadata().name, kernel_, design));
}

bool KernelDriver::wait_until_idle(std::function<double()> progress) const {
    Device::Condition idle = equals(reg("CTRL.AP_IDLE"), 1);
    idle.progress = std::move(progress);
    return card_->wait_until(idle);
}

std::function<double()> KernelDriver::progress_of(const std::string& counter, std::int64_t total) const {
    return [card = card_, count = reg(counter), total] {
        return static_cast<double>(card->peek(count)) / static_cast<double>(total);
    };
}

Interface::Interface(Device& card, int number)
    : cmac_(card, fmt::format("cmac_{}", number), "vnx-basic or vnx-benchmark"),
      network_(card, fmt::format("networklayer_{}", number), "vnx-basic or vnx-benchmark") {}

void Interface::turn_fec_on() const {
    cmac_.write("rsfec_config_ind_corr", 7);
    cmac_.write("rsfec_config_enable", 3);
    cmac_.write("reset_reg", 0xC000'0000);
    cmac_.write("reset_reg", 0);
}

void Interface::wait_for_link() const {
    Device::Condition up = equals(cmac_.reg("stat_rx_status.link"), 1);
    up.timeout = patience;
    cmac_.card().wait_until(up);
}

void Interface::set_ip_address(ethernet::IpAddress address) const {
    network_.write("ip_address", address);
    network_.write("gateway", (address & ~0xFFU) + 1);
    network_.write("mac_address", (network_.read("mac_address") & ~std::uint64_t{0xFF}) | (address & 0xFF));
}

int Interface::socket_count() const {
    return static_cast<int>(network_.card().peek(network_.reg("udp_number_sockets")));
}

void Interface::set_socket(int index, ethernet::IpAddress their_ip, int their_port, int my_port) const {
    const auto entry = [&](const char* array) { return fmt::format("udp_{}_offset[{}]", array, index); };
    network_.write(entry("theirIP"), their_ip);
    network_.write(entry("theirPort"), their_port);
    network_.write(entry("myPort"), my_port);
    network_.write(entry("valid"), 1);
}

void Interface::start_arp_discovery() const {
    for (const int level : {0, 1, 0}) network_.write("arp_discovery", level);
}

void Interface::connect_to(ethernet::IpAddress own, int socket, ethernet::IpAddress their_ip, int their_port,
                           int my_port) const {
    set_ip_address(own);
    set_socket(socket, their_ip, their_port, my_port);
    wait_for_link();
    start_arp_discovery();
    wait_for_arp(their_ip);
}
void Interface::wait_for_arp(ethernet::IpAddress peer) const {
    const std::uint32_t entry = peer & 0xFF;
    RegisterRef valid = network_.reg(fmt::format("arp_valid_offset[{}]", entry / 4));
    valid.shift = static_cast<int>(entry % 4 * 8);
    valid.bits = 1;
    Device::Condition found = equals(valid, 1);
    found.timeout = patience;
    Device& card = network_.card();
    card.wait_until(found);

    // No register shows that a scan has ended, so wait until ARP traffic has.
    constexpr double quiet_cycles = 2048;
    constexpr int most_looks = 1000;
    const Time quiet = Time::from_seconds(quiet_cycles / card.metadata().nominal_clock.value);
    std::uint64_t frames = 0;
    for (int look = 0; look < most_looks; ++look) {
        const std::uint64_t before =
            std::exchange(frames, network_.read("arp_in_packets") + network_.read("arp_out_packets"));
        if (frames == before) return;
        card.wait(quiet);
    }
}

Generator::Generator(Device& card, int interface, int number)
    : KernelDriver(card, fmt::format("traffic_generator_{}_{}", interface, number), "vnx-benchmark") {}

void Generator::configure(const Job& job) const {
    write("reset_fsm", 1);
    write("reset_fsm", 0);
    write("debug_reset", 1);
    write("mode", static_cast<std::uint64_t>(job.mode));
    write("dest_id", job.socket);
    write("number_packets", job.packets);
    write("number_beats", job.beats);
    write("time_between_packets", job.gap);
}

}  // namespace twinbed::vnx
