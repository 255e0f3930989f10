#pragma once

#include <CLI/CLI.hpp>

#include "tb/explore/commands.h"
#include "tools/cli/commands.h"

// What the command line has said, and the options that several commands have.

namespace twinbed {

struct Arguments {
    RunOptions run;
    ServeOptions serve;
    std::string name;
    std::string file;
    std::vector<std::string> presets;
    std::vector<std::string> settings;
    std::string seed;
    std::vector<std::string> program;
    bool markdown = false;
    bool for_icd = false;
    bool outline = false;
    pid_t parent = 0;
    explore::Workers workers;
    explore::SweepOptions sweep;
    explore::CalibrateOptions calibrate;
    explore::CompareOptions compare;

    Layout layout() const { return run.json ? Layout::json : markdown ? Layout::markdown : Layout::text; }
    std::vector<Override> overrides() const;
};

/// Splits KEY=VALUE. `form` is what the error asks for.
Override split_setting(const std::string& option, const std::string& setting, const std::string& form);

/// An option that may be given several times.
void add_each(CLI::App& command, const std::string& name, const char* type, const char* doc,
              const std::function<void(std::string)>& take);
void add_repeatable(CLI::App& command, const char* name, std::vector<std::string>& values, const char* type,
                    const char* doc);

void add_set(CLI::App& command, Arguments& arguments);
void add_plugin_option(CLI::App& command);
void add_folder(CLI::App& command, RunOptions& options);

/// sweep, calibrate and compare.
void add_explore_commands(CLI::App& app, Arguments& arguments);
int explore_command(const std::string& command, Arguments& arguments);

/// For the scripts of `twinbed completion`: prints what the last of a command line's words may become.
int complete_command(const CLI::App& app, std::vector<std::string> words);

/// Prints twinbed(1), in roff.
int manual_command(const CLI::App& app);

}  // namespace twinbed
