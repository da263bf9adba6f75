#include "pagerank/kept.hpp"

#include <algorithm>
#include <utility>

namespace valuerank {

Kept::Kept(Checkpoint* checkpoint, const std::string& name, std::span<double> x)
    : Kept(checkpoint, name, x.size(), {}) {
  x_ = x;
  if (checkpoint_ == nullptr || is_correction_) return;
  restored_ = checkpoint_->take_earlier(name_, frame_, x);
}

Kept::Kept(Checkpoint* checkpoint, const std::string& name, std::size_t length, Amend compose)
    : checkpoint_(checkpoint != nullptr && checkpoint->fits(length) ? checkpoint : nullptr),
      compose_(std::move(compose)) {
  if (checkpoint_ == nullptr) return;
  frame_ = checkpoint_->frame_;
  name_ = frame_.prefix + name;
  std::vector<const Kept*>& kept = checkpoint_->kept_;
  const auto outer = std::ranges::find(kept, name_, &Kept::name_);
  is_correction_ = outer != kept.end();
  if (is_correction_ && checkpoint_->communicator_.any((*outer)->frame_.length != frame_.length)) {
    checkpoint_ = nullptr;
  } else {
    kept.push_back(this);
  }
}

Kept::~Kept() {
  if (checkpoint_ != nullptr) std::erase(checkpoint_->kept_, this);
}

std::optional<Buffer<double>> Kept::recall() const {
  if (checkpoint_ == nullptr || !checkpoint_->earlier_.contains(name_)) return {};
  Buffer<double> entries;
  checkpoint_->communicator_.agree([&] { entries.assign(frame_.length, 0); });
  if (!checkpoint_->take_earlier(name_, frame_, entries)) return {};
  return entries;
}

void Kept::settle() const {
  if (checkpoint_ == nullptr || is_correction_) return;
  if (!compose_) return checkpoint_->settle(name_, frame_, x_);
  Buffer<double> entries;
  checkpoint_->communicator_.agree([&] { entries.assign(frame_.length, 0); });
  compose_(entries);
  checkpoint_->settle(name_, frame_, entries);
}

bool Kept::awaits(const Checkpoint* checkpoint, const std::string& name) {
  if (checkpoint == nullptr || checkpoint->frame_.length < 0) return false;
  return checkpoint->earlier_.contains(checkpoint->frame_.prefix + name);
}

void Kept::contribute(std::span<double> entries) const {
  if (compose_) return compose_(entries);
  std::ranges::copy(x_, entries.begin());
  const auto& unfinished = checkpoint_->unfinished_;
  if (unfinished.empty()) return;
  // A rank without states cannot tell one vector from another.
  const Unfinished& latest = *unfinished.back();
  const bool other =
      latest.x_.size() != x_.size() || (!x_.empty() && latest.x_.data() != x_.data());
  if (!checkpoint_->communicator_.any(other)) latest.complete_(entries);
}

Unfinished::Unfinished(Checkpoint* checkpoint, std::span<const double> x, Amend complete)
    : checkpoint_(checkpoint), x_(x), complete_(std::move(complete)) {
  if (checkpoint_ != nullptr) checkpoint_->unfinished_.push_back(this);
}

Unfinished::~Unfinished() {
  if (checkpoint_ != nullptr) std::erase(checkpoint_->unfinished_, this);
}

Scope::Scope(Checkpoint* checkpoint) : checkpoint_(checkpoint) {
  if (checkpoint_ != nullptr) outer_ = std::exchange(checkpoint_->frame_, {-1});
}

Scope::Scope(Checkpoint* checkpoint, const std::string& prefix) : Scope(checkpoint) {
  if (checkpoint_ == nullptr) return;
  checkpoint_->frame_ = {outer_.length, outer_.states, outer_.prefix + prefix + '_'};
}

Scope::Scope(Checkpoint* checkpoint, Index owned, const std::function<Buffer<Index>()>& states)
    : checkpoint_(checkpoint) {
  if (checkpoint_ == nullptr) return;
  outer_ = checkpoint_->frame_;
  if (!checkpoint_->fits(owned)) {
    checkpoint_->frame_ = {-1};
    return;
  }
  checkpoint_->communicator_.agree([&] { states_ = states(); });
  Index next = 0;
  const bool all = std::ranges::all_of(states_, [&](Index state) { return state == next++; });
  if (!checkpoint_->communicator_.any(!all || next != owned)) {
    release(states_);
    return;
  }
  for (Index& state : states_) state = state < 0 ? state : outer_.state_of(state);
  checkpoint_->frame_ = {static_cast<Index>(states_.size()), states_, outer_.prefix};
}

Scope::~Scope() {
  if (checkpoint_ != nullptr) checkpoint_->frame_ = std::move(outer_);
}

bool Scope::keeps() const { return checkpoint_ != nullptr && checkpoint_->frame_.length >= 0; }

Checkpoint::Vectors Scope::copy_earlier() const {
  const Checkpoint::Frame& frame = checkpoint_->frame_;
  Checkpoint::Vectors vectors;
  for (const auto& [name, earlier] : checkpoint_->earlier_) {
    if (!name.starts_with(frame.prefix)) continue;
    Buffer<double>& entries = vectors[name.substr(frame.prefix.size())];
    for (Index k = 0; k < frame.length; ++k)
      entries.push_back(frame.state_of(k) < 0 ? 0 : earlier.entries[frame.state_of(k)]);
  }
  return vectors;
}

void Scope::take_over(const Checkpoint& notes,
                      const std::function<Buffer<double>(const Buffer<double>&)>& bring) const {
  const Checkpoint::Frame& frame = checkpoint_->frame_;
  std::vector<std::string> names;
  for (const auto& named : notes.settled_) names.push_back(named.first);
  names = checkpoint_->communicator_.gather_texts(names);
  for (const std::string& name : std::set(names.begin(), names.end())) {
    Buffer<double> entries = bring(notes.collect(name));
    checkpoint_->settle(frame.prefix + name, frame, entries);
    checkpoint_->take_earlier(frame.prefix + name, frame, entries);
  }
}

}  // namespace valuerank
