- rule:
    name: S001
    message: A line has at most 120 characters, unless it is a single translated text.
    flags: re.MULTILINE
    patterns:
      - '^(?! *\{% translate [^\n]*%\}$)[^\n]{121,}'
