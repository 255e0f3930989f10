#include "models/nic/nic.h"

namespace twinbed::nic {
namespace {

const Models::Add<Nic> nic_model{"nic", "A NIC with flow steering, RSS, and rings in host or GPU memory"};

}  // namespace

Nic::Nic(const sc_core::sc_module_name& name) : Station(name, {"192.0.2.2", 1500_B, 250_ns}) {
    to_doorbells_.bind(doorbells_);
}

void Nic::wired() { bar_ = endpoint_.add_bar(Sender::doorbells_size, to_doorbells_); }

void Nic::finish(Time now) {
    Station::finish(now);
    if (now == Time{}) return;
    stalled_writes_ += std::llround(100 * receiver_.time_stalled().seconds() / now.seconds());
    stalled_reads_ += std::llround(100 * sender_.time_stalled().seconds() / now.seconds());
}

}  // namespace twinbed::nic
