#pragma once

#include "models/alveo/benchmark_formats.h"
#include "models/ethernet/headers.h"
#include "tb/workloads/device.h"

// The register sequences of VNx's drivers. Constructors throw InputError if the card lacks the kernel.

namespace twinbed::vnx {

/// One kernel of a card.
class KernelDriver {
public:
    KernelDriver(Device& card, std::string kernel, const char* design);

    RegisterRef reg(const std::string& name) const { return card_->find(kernel_ + "." + name); }
    bool has(const std::string& name) const { return card_->has(kernel_ + "." + name); }
    std::uint64_t read(const std::string& name) const { return card_->read(reg(name)); }
    void write(const std::string& name, std::uint64_t value) const { card_->write(reg(name), value); }
    Device& card() const { return *card_; }

    void start() const { write("CTRL", 1); }
    bool wait_until_idle(std::function<double()> progress = {}) const;

    /// The progress of a counter towards a total.
    std::function<double()> progress_of(const std::string& counter, std::int64_t total) const;

private:
    Device* card_;
    std::string kernel_;
};

/// The CMAC and the network layer of one interface.
class Interface {
public:
    Interface(Device& card, int number);

    bool has_fec() const { return cmac_.has("rsfec_config_enable"); }
    void turn_fec_on() const;
    void wait_for_link() const;

    /// Also sets the gateway to x.y.z.1, and copies the last octet into the MAC address.
    void set_ip_address(ethernet::IpAddress address) const;

    int socket_count() const;
    void set_socket(int index, ethernet::IpAddress their_ip, int their_port, int my_port) const;

    void start_arp_discovery() const;

    /// All that it takes to send to a host that needs no setting up.
    void connect_to(ethernet::IpAddress own, int socket, ethernet::IpAddress their_ip, int their_port,
                    int my_port) const;

    /// Returns once the peer is in the table, or cannot be found, and the scans have ended.
    void wait_for_arp(ethernet::IpAddress peer) const;

    void clear_probes() const { network_.write("debug_reset_counters", 1); }

    /// The probes on the application's side, whose names differ between the revisions.
    std::string sent_probe() const { return network_.has("app_out_bytes") ? "app_out" : "udp_app_in"; }
    std::string received_probe() const { return network_.has("app_in_bytes") ? "app_in" : "udp_app_out"; }

    const KernelDriver& network() const { return network_; }

private:
    KernelDriver cmac_;
    KernelDriver network_;
};

class Generator : public KernelDriver {
public:
    struct Job {
        alveo::GeneratorMode mode;
        int socket = 0;
        std::int64_t packets = 0;
        std::int64_t beats = 1;
        std::int64_t gap = 0;
    };

    Generator(Device& card, int interface, int number);

    /// Leaves any earlier mode, clears the probes, and sets the job up for start().
    void configure(const Job& job) const;
};

}  // namespace twinbed::vnx
