text: Is the build green?
