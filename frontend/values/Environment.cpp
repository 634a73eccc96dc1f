#include "frontend/values/Environment.h"

#include "frontend/syntax/Limits.h"

namespace ingot::frontend {

static Object share(List New, Span Where) {
  if (New.Weight > limits::ListItems)
    fail(Where, "a list may hold at most {0} items", limits::ListItems);
  if (New.Depth > limits::ListDepth)
    fail(Where, "lists are nested more than {0} deep", limits::ListDepth);
  New.Items = *New.Storage;
  return std::make_shared<const List>(std::move(New));
}

Object Environment::makeList(std::vector<Object> Items, Span Where) {
  List New{{}, std::make_shared<std::vector<Object>>(std::move(Items))};
  for (const Object &Item : *New.Storage) {
    const List *Inner = (Item.record() ? Item.record()->Values : Item).list();
    New.Weight += 1 + (Inner ? Inner->Weight : 0);
    New.Depth = std::max(New.Depth, 1 + (Inner ? Inner->Depth : 0));
    New.HoldsTensor |= Item.holdsTensor();
  }
  Object Made = share(std::move(New), Where);
  spend(std::ssize(Made.list()->Items), Where);
  return Made;
}

Object Environment::joinLists(const List &First, const List &Second,
                              Span Where) {
  List New{{},
           First.Storage,
           std::max(First.Depth, Second.Depth),
           First.Weight + Second.Weight,
           First.HoldsTensor || Second.HoldsTensor};
  size_t Size = First.Items.size() + Second.Items.size();
  // Lists that share their storage are equally deep, so none holds another.
  if (First.Items.size() != New.Storage->size() ||
      Size > New.Storage->capacity() || New.Depth != First.Depth) {
    spend(std::ssize(First.Items), Where);
    New.Storage = std::make_shared<std::vector<Object>>();
    New.Storage->reserve(Size + Size / 2);
    llvm::append_range(*New.Storage, First.Items);
  }
  spend(std::ssize(Second.Items), Where);
  llvm::copy(Second.Items, std::back_inserter(*New.Storage));
  return share(std::move(New), Where);
}

Text Environment::makeText(std::string Characters, Span Where,
                           bool IsTemplate) {
  constexpr int64_t BytesPerStep = 16;
  if (Characters.size() > limits::StringBytes)
    fail(Where, "a string may hold at most {0} bytes", limits::StringBytes);
  spend(1 + std::ssize(Characters) / BytesPerStep, Where);
  return Text{std::make_shared<const std::string>(std::move(Characters)),
              IsTemplate, /*IsJoined=*/false, &Used};
}

} // namespace ingot::frontend
