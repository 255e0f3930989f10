#pragma once

#include <deque>
#include <filesystem>
#include <optional>

#include "models/core/param.h"
#include "models/core/registry.h"
#include "tb/workloads/device.h"

namespace twinbed {

class Console;
class Host;
class Model;
class Platform;
struct Result;

namespace bridge {
class Gate;
}

/// A figure that a workload measures. It is missing from the result until it is set.
class Metric : public Declaration {
public:
    Metric(Scope* scope, std::string name, Unit unit, std::string doc)
        : Declaration(scope, std::move(name), std::move(doc)), unit_(unit) {}

    template <class Number>
    void set(Number value) {
        value_ = static_cast<double>(value);
    }

    Unit unit() const { return unit_; }
    const std::optional<double>& value() const { return value_; }

    /// Whether a later step may set a metric of the same name, and so replace this one.
    bool replaceable = false;

    /// Whether the summary leaves it out, because its workload shows it in a table.
    bool is_detail = false;

    /// The metric of which this is a share, if any. The summary shows such shares together.
    const Metric* part_of = nullptr;

private:
    Unit unit_;
    std::optional<double> value_;
};

/// How long a workload's jobs were under way. A resource that is busy for one phase of them is not saturated.
class WorkingTime : public Declaration {
public:
    explicit WorkingTime(Scope* scope) : Declaration(scope, "", "") {}

    /// Jobs come in the order of their end, and may overlap.
    void add(Time from, Time to) {
        total_ += std::max(to - std::max(from, last_end_), Time{});
        last_end_ = std::max(last_end_, to);
    }
    Time total() const { return total_; }

private:
    Time total_;
    Time last_end_;
};

/// Raw measurements in clock cycles, which become a histogram and <name>.csv.
class Samples : public Declaration {
public:
    using Declaration::Declaration;

    std::vector<std::uint32_t> cycles;
    Frequency clock;
};

/// A buffer on a card that a scenario has named.
struct NamedBuffer {
    Device* device = nullptr;
    std::int64_t size = 0;
    std::uint64_t address = 0;
};

/// What a workload can reach.
class Lab {
public:
    enum class Purpose { run, check, describe };

    virtual ~Lab() = default;

    /// Why the steps are being prepared.
    virtual Purpose purpose() const = 0;

    /// The port that --gdb has named, for the first step that asks.
    virtual std::optional<int> take_debug_port() = 0;

    /// These throw InputError for an unknown name.
    virtual Device& device(const std::string& name) = 0;
    virtual NamedBuffer& buffer(const std::string& name) = 0;

    /// The component that a setting names. `noun` is what it has to be. Throws InputError.
    template <class Kind>
    Kind& model(const Param<std::string>& name, const char* noun) {
        return dynamic_cast<Kind&>(
            find_model(name, noun, [](const Model& one) { return dynamic_cast<const Kind*>(&one) != nullptr; }));
    }

    /// The components of a kind whose names match a pattern, in the platform's order.
    template <class Kind>
    std::vector<Kind*> models(const std::string& pattern) const {
        std::vector<Kind*> found;
        for (Model* model : find_models(pattern)) {
            if (auto* match = dynamic_cast<Kind*>(model)) found.push_back(match);
        }
        return found;
    }

    /// Runs the programs.
    virtual Host& host() = 0;

    /// A card's place among those of the platform, from 0.
    virtual int number_of(const Device& card) const = 0;

    virtual NamedBuffer& add_buffer(const std::string& name, NamedBuffer buffer) = 0;
    virtual void wait(Time time) = 0;
    virtual bool stopping() const = 0;

    /// Fails the run, and skips the steps that remain.
    virtual void fail(const std::string& code, const std::string& where, const std::string& message) = 0;

    /// Adds a finding that has a text of its own each time.
    virtual void note(const std::string& code, const std::string& where, const std::string& message) = 0;

    /// Adds a section to the summary, unless its text is empty.
    virtual void show(const std::string& title, const std::string& text) = 0;

    /// Only before the run.
    virtual Console& console() = 0;

    /// Announces a file before the run, and returns a function that gives its path once the run has begun.
    /// Throws InputError.
    virtual std::function<std::filesystem::path()> add_output(const std::string& name) = 0;

    // For a step that shows the run to real programs.
    virtual bridge::Gate& gate() = 0;
    virtual const Platform& platform() const = 0;

    /// In the platform's order.
    virtual std::vector<Device*> devices() const = 0;

    /// The output folder, once the run has begun. For a file of the result, use add_output().
    virtual const std::filesystem::path& folder() const = 0;

    /// The counters and findings until now.
    virtual Result so_far() const = 0;

    /// Who waits for what.
    virtual std::string explain_stall() const = 0;
    /// Splits a path such as "w0.cmac_1.version" into its device and register.
    std::pair<Device*, RegisterRef> find_register(const std::string& path);

private:
    virtual Model& find_model(const Param<std::string>& name, const char* noun, bool (*fits)(const Model&)) = 0;
    virtual std::vector<Model*> find_models(const std::string& pattern) const = 0;
};

/// A host program, which is one step of a scenario.
class Workload : public Scope {
public:
    struct Context {
        Lab* lab;  ///< null while the workload is only described
        Settings& settings;
    };

    explicit Workload(const Context& context) : Scope("", context.settings), lab(context.lab) {}
    virtual ~Workload() = default;

    /// Looks up devices and registers, and checks all that it can before anything runs. Throws InputError.
    virtual void prepare() {}
    virtual void run() = 0;

    /// For a step that goes on working behind the later ones. Both are called after the last, also when the run is
    /// being
    /// ended: first every step's wind_down(), which stops what would never end.
    virtual void wind_down() {}
    virtual void conclude() {}

    const std::deque<Scope>& parts() const { return parts_; }

protected:
    /// A place in which to declare findings and signals. Results show it beside the platform's components.
    Scope& add_part(const std::string& path) { return parts_.emplace_back(path, settings()); }

    Lab* lab;

private:
    std::deque<Scope> parts_;
};

/// A workload whose metrics and parts can be given a prefix, so that a scenario can have several.
class Measurement : public Workload {
public:
    using Workload::Workload;

protected:
    std::string named(const std::string& name) const { return as_->empty() ? name : *as_ + "." + name; }
    Metric metric(const std::string& name, Unit unit, const char* doc) { return {this, named(name), unit, doc}; }
    Scope& add_part(const std::string& name) { return Workload::add_part(named(name)); }

private:
    Param<std::string> as_{this, "as", "", "A prefix for the metrics, which tells several such steps apart"};
};

using Workloads = Registry<Workload, const Workload::Context&>;

}  // namespace twinbed
