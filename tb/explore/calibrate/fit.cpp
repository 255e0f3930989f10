#include "tb/explore/calibrate/fit.h"

#include <nlopt.h>

namespace twinbed::explore {
namespace {

/// A simulation's results have steps and plateaus, so this needs no derivatives, and looks around before it descends.
class Search {
public:
    explicit Search(Problem& problem) : problem_(problem) {
        for (const Unknown& unknown : problem.unknowns)
            best_.push_back(std::clamp(unknown.start, unknown.least, unknown.most));
        try_all({best_});
    }

    Vector run() {
        constexpr int most_rounds = 5;
        constexpr int most_widenings = 2;
        constexpr double worthwhile = 0.99;
        for (std::size_t index = 0; index < best_.size(); ++index) try_all(across_range(index, 5));
        for (int round = 0; round < most_rounds; ++round) {
            const double before = least_;
            descend(best_, round == 0 ? 0.1 : 0.03);
            step_whole_values();
            bool has_new_ground = false;
            for (std::size_t index = 0; index < best_.size(); ++index) {
                Unknown& unknown = problem_.unknowns[index];
                const bool is_at_end = best_[index] == unknown.least || best_[index] == unknown.most;
                const bool is_flat = is_on_plateau(index);
                if ((is_flat || is_at_end) && round < most_widenings) has_new_ground |= unknown.widen();
                if (is_flat) leave_plateau(index);
            }
            if (round > 0 && !has_new_ground && least_ >= worthwhile * before) break;
        }
        restore_idle_values();
        return best_;
    }

private:
    /// Returns the cost of the last.
    double try_all(const std::vector<Vector>& candidates) {
        double cost = 0;
        for (std::size_t index = 0; const Vector& residuals : problem_.residuals(candidates)) {
            cost = sum_of_squares(residuals);
            if (cost < least_) std::tie(least_, best_) = std::pair(cost, candidates[index]);
            ++index;
        }
        return cost;
    }

    Vector best_with(std::size_t index, double value) const {
        Vector values = best_;
        values[index] = value;
        return values;
    }

    std::vector<Vector> across_range(std::size_t index, int count) const {
        std::vector<Vector> candidates(count);
        for (int step = 0; step < count; ++step)
            candidates[step] = best_with(index, problem_.unknowns[index].value_at((step + 0.5) / count));
        return candidates;
    }

    std::vector<Vector> both_sides(std::size_t index) const {
        const Unknown& unknown = problem_.unknowns[index];
        return {best_with(index, unknown.beside(best_[index], -1)), best_with(index, unknown.beside(best_[index], 1))};
    }

    bool act_alike(const Vector& one, const Vector& other) {
        const std::vector<Vector> residuals = problem_.residuals({one, other});
        return are_alike(residuals[0], residuals[1]);
    }

    bool is_on_plateau(std::size_t index) { return act_alike(both_sides(index)[0], both_sides(index)[1]); }

    /// A rate that limits nothing has no slope to follow, and the other values have made up for it. So this descends
    /// anew from the best place at which it has an effect, even if that is worse.
    void leave_plateau(std::size_t index) {
        const Vector flat = best_;
        std::vector<Vector> starts = across_range(index, 12);
        try_all(starts);
        std::erase_if(starts, [&](const Vector& start) { return act_alike(start, flat); });
        if (!starts.empty())
            descend(std::ranges::min(starts, {}, [&](const Vector& start) { return try_all({start}); }), 0.03);
    }

    /// A value that makes no difference stays what it was.
    void restore_idle_values() {
        for (std::size_t index = 0; index < best_.size(); ++index) {
            const Unknown& unknown = problem_.unknowns[index];
            const Vector restored = best_with(index, std::clamp(unknown.start, unknown.least, unknown.most));
            if (act_alike(restored, best_)) best_ = restored;
        }
    }

    void step_whole_values() {
        for (double before = HUGE_VAL; least_ < before;) {
            before = least_;
            for (std::size_t index = 0; index < best_.size(); ++index) {
                if (problem_.unknowns[index].setting.whole) try_all(both_sides(index));
            }
        }
    }

    void descend(const Vector& start, double first_step) {
        constexpr double finest_step = 1e-4;
        constexpr int evaluations_each = 80;
        const auto size = static_cast<unsigned>(best_.size());
        const std::unique_ptr<nlopt_opt_s, void (*)(nlopt_opt)> optimiser(nlopt_create(NLOPT_LN_BOBYQA, size),
                                                                          nlopt_destroy);
        optimiser_ = optimiser.get();
        nlopt_set_lower_bounds1(optimiser_, 0);
        nlopt_set_upper_bounds1(optimiser_, 1);
        nlopt_set_initial_step1(optimiser_, first_step);
        nlopt_set_xtol_abs1(optimiser_, finest_step);
        nlopt_set_maxeval(optimiser_, evaluations_each * static_cast<int>(size));
        nlopt_set_min_objective(optimiser_, cost_at, this);
        Vector places;
        for (unsigned index = 0; index < size; ++index)
            places.push_back(problem_.unknowns[index].place_of(start[index]));
        double cost = 0;
        nlopt_optimize(optimiser_, places.data(), &cost);  // however it ends, try_all() has kept the best
        if (failure_) std::rethrow_exception(failure_);
    }

    /// No exception may pass through NLopt, which is C.
    static double cost_at(unsigned size, const double* places, double* /*gradient*/, void* data) {
        Search& search = *static_cast<Search*>(data);
        try {
            Vector values;
            for (unsigned index = 0; index < size; ++index)
                values.push_back(search.problem_.unknowns[index].value_at(places[index]));
            return search.try_all({values});
        } catch (...) {
            search.failure_ = std::current_exception();
            nlopt_force_stop(search.optimiser_);
            return HUGE_VAL;
        }
    }

    Problem& problem_;
    Vector best_;
    double least_ = HUGE_VAL;
    nlopt_opt optimiser_ = nullptr;
    std::exception_ptr failure_;
};

}  // namespace

Vector fit(Problem& problem) { return Search(problem).run(); }

}  // namespace twinbed::explore
