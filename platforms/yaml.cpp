#include "platforms/yaml.h"

#include <algorithm>
#include <map>
#include <optional>
#include <sstream>

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include "models/core/text.h"
#include "platforms/inputs.h"

namespace twinbed {
namespace {

constexpr std::int64_t largest_file = 8 << 20;
constexpr std::size_t deepest_nesting = 64;
constexpr std::size_t most_nodes = 250'000;  // with aliases expanded
constexpr std::size_t longest_key = 256;
constexpr std::int64_t most_marks = 500'000;

bool is_numeral(char letter) { return letter >= '0' && letter <= '9'; }

/// Every value holds the path of its key, so of a long one only the end is kept.
std::string shortened(std::string path) {
    constexpr std::size_t longest_path = 120;
    return path.size() <= longest_path ? std::move(path) : "..." + path.substr(path.size() - longest_path);
}

std::size_t depth_of(const Node& node) {
    if (node.kind() != Node::Kind::map && node.kind() != Node::Kind::list) return 0;
    std::size_t below = 0;
    for (const Node& item : node.kind() == Node::Kind::map ? node.map() : node.list())
        below = std::max(below, depth_of(item));
    return below + 1;
}

/// YAML's `<<: *name` lends a map the entries of another, or of several, unless it has those keys itself.
void apply_merge_key(Node& map, std::map<std::string, int>& keys) {
    const Node lent = map["<<"];
    map.erase("<<");
    for (const Node& lender : lent.kind() == Node::Kind::list ? lent.list() : std::vector{lent}) {
        for (const Node& entry : lender.map()) {
            if (keys.emplace(entry.key, entry.where.line).second) map.append(entry);
        }
    }
}

/// Builds the tree from the parser's events, because yaml-cpp's own tree accepts duplicate keys and any alias bomb.
class TreeBuilder : public YAML::EventHandler {
public:
    explicit TreeBuilder(std::string file) : file_(std::move(file)) {}

    Node root;

    void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
    void OnDocumentEnd() override {}

    void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
        refuse_split_number();
        add({Node::Kind::nothing, here(mark)}, anchor, count(mark, 1));
    }

    void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  const std::string& text) override {
        follows_digit_ = mark.pos == after_digit_ + 1;
        after_digit_ = !text.empty() && is_numeral(text.back()) ? mark.pos + std::ssize(text) : nowhere;
        add({Node::Kind::text, here(mark), text}, anchor, count(mark, 1 + text.size() / longest_key));
    }

    void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
        const auto found = anchors_.find(anchor);
        if (found == anchors_.end()) throw InputError(here(mark), "an alias cannot stand inside what it names");
        const std::size_t size = count(mark, found->second.size);
        refuse_depth(mark, depth_of(found->second.node));
        Node copy = found->second.node;
        copy.where = here(mark);
        add(std::move(copy), YAML::NullAnchor, size);
    }

    void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                         YAML::EmitterStyle::value /*style*/) override {
        open(Node::Kind::list, mark, anchor);
    }

    void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                    YAML::EmitterStyle::value /*style*/) override {
        open(Node::Kind::map, mark, anchor);
    }

    void OnSequenceEnd() override { close(); }
    void OnMapEnd() override { close(); }

private:
    struct Open {
        Node node;
        YAML::anchor_t anchor;
        std::size_t nodes_before;
        std::optional<Node> key{};
        std::map<std::string, int> key_lines{};
    };

    struct Anchored {
        Node node;
        std::size_t size;
    };

    /// A value is located at its key, which is where a reader looks for it.
    Location here(const YAML::Mark& mark) const {
        if (open_.empty()) return {file_, mark.line + 1};
        const Open& parent = open_.back();
        const std::string& above = parent.node.where.key;
        if (parent.key)
            return {file_, parent.key->where.line, shortened((above.empty() ? "" : above + ".") + parent.key->text())};
        if (parent.node.kind() == Node::Kind::map) return {file_, mark.line + 1, above};
        return {file_, mark.line + 1, shortened(fmt::format("{}[{}]", above, parent.node.list().size() + 1))};
    }

    std::size_t count(const YAML::Mark& mark, std::size_t nodes) {
        nodes_ += nodes;
        if (nodes_ <= most_nodes) return nodes;
        throw InputError({file_, mark.line + 1},
                         fmt::format("the file holds more than {} values, aliases included; make it smaller",
                                     group_digits(most_nodes)));
    }

    void refuse_depth(const YAML::Mark& mark, std::size_t more) const {
        if (open_.size() + more <= deepest_nesting) return;
        throw InputError({file_, mark.line + 1},
                         fmt::format("nested more than {} levels deep; flatten it", deepest_nesting));
    }

    /// In braces, `length: 1,5 m` is the length 1 and then a key without a value.
    void refuse_split_number() const {
        if (open_.empty() || !follows_digit_) return;
        const Open& parent = open_.back();
        if (!parent.key || !is_numeral(parent.key->text()[0]) || parent.node.map().empty()) return;
        const Node& before = parent.node.map().back();
        if (before.kind() != Node::Kind::text || before.where.line != parent.key->where.line) return;
        before.refuse(fmt::format("the comma in '{},{}' ends the value; write 1.5 for decimals and 1_500 for thousands",
                                  before.text(), parent.key->text()));
    }

    void open(Node::Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
        refuse_depth(mark, 1);
        open_.push_back({{kind, here(mark)}, anchor, nodes_});
        count(mark, 1);
    }

    void close() {
        Open done = std::move(open_.back());
        open_.pop_back();
        if (done.key_lines.contains("<<")) apply_merge_key(done.node, done.key_lines);
        add(std::move(done.node), done.anchor, nodes_ - done.nodes_before);
    }

    void add(Node node, YAML::anchor_t anchor, std::size_t size) {
        if (anchor != YAML::NullAnchor) {
            // Each is a copy, and they may lie inside each other.
            if ((anchored_nodes_ += size) > most_nodes)
                node.refuse(fmt::format("the anchors name more than {} values; use fewer", group_digits(most_nodes)));
            anchors_[anchor] = {node, size};
        }
        if (open_.empty()) {
            root = std::move(node);
            return;
        }
        Open& parent = open_.back();
        if (parent.node.kind() == Node::Kind::map && !parent.key) return set_key(parent, std::move(node));
        node.key = parent.key ? parent.key->text() : "";
        parent.key.reset();
        parent.node.append(std::move(node));
    }

    static void set_key(Open& map, Node key) {
        if (key.kind() != Node::Kind::text || key.text().empty() || key.text().size() > longest_key) {
            key.refuse(fmt::format("a key must be a name of 1 to {} characters", longest_key));
        }
        const auto [earlier, is_new] = map.key_lines.emplace(key.text(), key.where.line);
        if (!is_new)
            key.refuse(
                fmt::format("duplicate key '{}', first on line {}; keep one of them", key.text(), earlier->second));
        map.key = std::move(key);
    }

    std::string file_;
    std::vector<Open> open_;
    std::map<YAML::anchor_t, Anchored> anchors_;
    std::size_t nodes_ = 0;
    std::size_t anchored_nodes_ = 0;

    static constexpr std::int64_t nowhere = -2;
    std::int64_t after_digit_ = nowhere;  // where the last text ends, if with a digit
    bool follows_digit_ = false;          // whether it began one character after such a text
};

std::string syntax_hint(const std::string& text, int line) {
    std::istringstream lines(text);
    std::string previous;
    std::string content;
    for (int number = 0; number <= line && lines.peek() != EOF; ++number) {
        previous = content;
        std::getline(lines, content);
    }
    if (content.substr(0, content.find_first_not_of(" \t")).find('\t') != std::string::npos) {
        return "indent with spaces, not tabs";
    }
    if (content.starts_with("```")) return "remove the lines with ```, which are Markdown";
    if (previous.append(content).find("\u00a0") != std::string::npos)
        return "replace the no-break space on this line or the one before by a plain one";
    return "check the indentation, quotes and brackets on this line and the one before";
}

}  // namespace

Node parse_yaml(const std::string& text, const std::string& name) {
    // yaml-cpp takes in all that stands in brackets before it reports the first value, which may take gigabytes.
    const auto is_mark = [](char letter) { return std::string_view("\n[{,:").find(letter) != std::string_view::npos; };
    if (std::ranges::count_if(text, is_mark) > most_marks) {
        throw InputError({name}, fmt::format("the file has more than {} lines, commas, colons and brackets; make it "
                                             "smaller",
                                             group_digits(most_marks)));
    }
    std::istringstream stream(text);
    try {
        YAML::Parser parser(stream);
        TreeBuilder first(name);
        parser.HandleNextDocument(first);
        TreeBuilder second(name);
        if (parser.HandleNextDocument(second) && second.root.kind() != Node::Kind::nothing) {
            second.root.refuse("a second YAML document starts here; a file holds one");
        }
        if (first.root.kind() == Node::Kind::nothing) throw InputError({name}, "the file is empty");
        return std::move(first.root);
    } catch (const YAML::Exception& error) {
        throw InputError({name, error.mark.line + 1},
                         fmt::format("this is not valid YAML ({}); {}", error.msg, syntax_hint(text, error.mark.line)));
    }
}

Node read_yaml(const std::filesystem::path& file) {
    std::string text = read_small_input(file, largest_file);
    // yaml-cpp reads a BOM, UTF-16 and CRLF, but not lines that end in CR alone.
    if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
    return parse_yaml(text, file.string());
}

}  // namespace twinbed
