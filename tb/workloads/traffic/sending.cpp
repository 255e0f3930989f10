#include "tb/workloads/traffic/sending.h"

#include "models/nic/nic.h"
#include "tb/workloads/host.h"

namespace twinbed {

Sending::Sending(Scope* step, int usual_port)
    : Scope(step), port_(this, "to_port", usual_port, "The destination's UDP port", between(0, 65'535)) {}

void Sending::prepare(Lab& lab) {
    tester_ = &lab.model<ethernet::Tester>(tester_name_, "tester");
    const std::vector<nic::Nic*> nics = lab.models<nic::Nic>("*");
    constexpr ethernet::IpAddress without_nic = 0xC000'0202;
    const ethernet::IpAddress usual = nics.empty() ? without_nic : nics.front()->ip();
    const ethernet::IpAddress ip = ip_->empty() ? usual : ethernet::read_ip(ip_);
    to_ = {ethernet::read_mac(mac_, ethernet::Station::mac_for(ip)), ip, static_cast<std::uint16_t>(*port_)};
}

ethernet::UdpAddress Sending::from(std::int64_t flow) const {
    return {tester_->mac(), tester_->ip(), static_cast<std::uint16_t>(*first_port_ + flow)};
}

bool Sending::send(Host& host, ethernet::Traffic& traffic, std::int64_t count) const {
    tester_->send(Simulation::now(), traffic);
    const auto explain = [&] { return tester_->path() + " waits until it may send"; };
    const auto progress = [&] { return static_cast<double>(traffic.sent.frames) / static_cast<double>(count); };
    return host.wait_until(
        {tester_->path(), explain, progress}, [&] { return traffic.sent.done; }, &tester_->changed);
}

}  // namespace twinbed
