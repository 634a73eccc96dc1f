# A script that writes OUTPUT, in which the files Html, Style and Script are C++
# strings of those names. Each may be a list, whose texts are joined.
set(code "")
foreach(name Html Style Script)
  string(APPEND code "static constexpr llvm::StringLiteral ${name} = R\"ingot(")
  foreach(path ${${name}})
    file(READ ${path} text)
    string(APPEND code "${text}")
  endforeach()
  string(APPEND code ")ingot\";\n")
endforeach()
file(WRITE ${OUTPUT} "${code}")
