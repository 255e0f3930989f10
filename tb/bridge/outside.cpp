#include "tb/bridge/outside.h"

#include <fmt/core.h>

#include "models/core/text.h"
#include "platforms/platform.h"
#include "tb/bridge/remote/remote_card.h"
#include "tb/bridge/remote/shadowed_card.h"
#include "tb/output/csv.h"
#include "tb/output/table.h"

namespace twinbed::bridge {

void Outside::attach(const Platform& platform, Devices& devices) {
    for (Model* model : platform.models()) {
        if (auto* bridge = dynamic_cast<Bridge*>(model)) gate_.add(*bridge);
        if (auto* card = dynamic_cast<remote::Card*>(model)) {
            auto device = std::make_unique<remote::RemoteCard>(*card, host_, gate_);
            gate_.has_remote_cards = true;
            remotes_.push_back(&device->link());
            devices[card->path()] = std::move(device);
        } else if (auto* shadow = dynamic_cast<remote::Shadow*>(model)) {
            const auto part = std::ranges::find(platform.parts(), *shadow->of, &Platform::Part::path);
            if (part == platform.parts().end() || part->model != "alveo")
                shadow->of.refuse(fmt::format("'{}' is no simulated Alveo card; name one", *shadow->of));
            std::unique_ptr<Device>& place = devices.at(*shadow->of);
            auto device = std::make_unique<remote::ShadowedCard>(std::move(place), *shadow, host_, gate_);
            shadows_.push_back(device.get());
            place = std::move(device);
        }
    }
}

void Outside::prepare(Lab& lab) {
    gate_.prepare(lab.purpose() == Lab::Purpose::run);
    for (const remote::ShadowedCard* card : shadows_)
        shadow_files_.push_back(lab.add_output(card->shadow().path() + ".csv"));
    if (!tape_.is_recording()) return;
    if (gate_.is_empty() && remotes_.empty() && shadows_.empty())
        throw InputError({"--record"},
                         "this run has no bridge, and result.json alone repeats it; leave the option out");
    tape_file_ = lab.add_output(Tape::file_name);
}

void Outside::start() {
    if (tape_file_) tape_.open(tape_file_());
    if (gate_.opens_at_start()) gate_.open();
    if (!was_interrupted()) return;
    host_.spawn([this] {
        host_.sleep(tape_.end().time);
        if (!host_.stopping()) simulation().pause();
    });
}

void Outside::finish(Lab& lab, Result& result) {
    gate_.close(result);
    for (remote::Link* link : remotes_) {
        add_findings_of(*link, lab, result);
        result.bridges.push_back(link->report("remote"));
    }
    std::vector<std::string> failures;
    for (std::size_t index = 0; index < shadows_.size(); ++index) {
        result.bridges.push_back(shadows_[index]->link().report("shadow"));
        try_to_write(failures, [&] { report(*shadows_[index], lab, shadow_files_[index]()); });
    }
    try_to_write(failures, [&] { tape_.close({Simulation::now(), result.status == Status::interrupted}); });
    for (const std::string& failure : failures) lab.fail("output-failed", "sim", failure);
    if (tape_.difference().empty()) return;
    lab.fail("replay-differs", "sim",
             tape_.difference() + " The scenario, its files or twinbed's models are not those that were recorded.");
}

/// Two cards of one server would each bring all of them.
void Outside::add_findings_of(remote::Link& link, Lab& lab, Result& result) {
    if (link.is_broken()) return;
    try {
        for (const Result::Finding& finding : link.findings(Simulation::now())) {
            const bool is_known = std::ranges::any_of(result.findings, [&](const Result::Finding& known) {
                return known.code == finding.code && known.where == finding.where;
            });
            if (!is_known) result.findings.push_back(finding);
        }
    } catch (const remote::LinkError& error) {
        lab.note("peer-failed", error.where, fmt::format("{}, after the last access.", error.what()));
    }
}

void Outside::report(const remote::ShadowedCard& card, Lab& lab, const std::filesystem::path& file) {
    constexpr std::size_t most_rows = 20;
    const std::string& name = card.shadow().path();
    if (!card.failure().empty()) lab.fail("peer-failed", name, card.failure());
    Table table({"", ">times", "first, the twin gave", "and the card"});
    std::string csv = "access,times,first_time_s,twin,card\n";
    for (const remote::ShadowedCard::Difference& row : card.differences()) {
        csv += fmt::format("{},{},{},{},{}\n", csv_text(row.what), row.count, row.first_time.seconds(),
                           csv_text(row.twin), csv_text(row.card));
        if (&row < card.differences().data() + std::min(most_rows, card.differences().size()))
            table.add({row.what, group_digits(row.count), row.twin, row.card});
    }
    lab.show(fmt::format("{} beside its card", *card.shadow().of),
             fmt::format("  {} of {} accesses differed\n{}", group_digits(*card.shadow().differences),
                         group_digits(*card.shadow().compared), table.empty() ? "" : table.text()));
    write_file(file, csv);
}

}  // namespace twinbed::bridge
