# Every SM and PTX version. A new one is one line here or in an overlay, and every gate follows.
# What each release knows of them is in releases/.
format: 2
default-release: 22

targets:
  ptx: [
    3.2, 4.0, 4.1, 4.2, 4.3, 5.0,
    6.0, 6.1, 6.2, 6.3, 6.4, 6.5,
    7.0, 7.1, 7.2, 7.3, 7.4, 7.5, 7.6, 7.7, 7.8,
    8.0, 8.1, 8.2, 8.3, 8.4, 8.5, 8.6, 8.7, 8.8,
    9.0, 9.1, 9.2, 9.3, 9.4, 9.5,
  ]

  # Each SM with the first PTX version that has it. LLVM writes nothing older than 3.2.
  sm:
    sm_20: ptx32
    sm_21: ptx32
    sm_30: ptx32
    sm_32: ptx40
    sm_35: ptx32
    sm_37: ptx41
    sm_50: ptx40
    sm_52: ptx41
    sm_53: ptx42
    sm_60: ptx50
    sm_61: ptx50
    sm_62: ptx50
    sm_70: ptx60
    sm_72: ptx61
    sm_75: ptx63
    sm_80: ptx70
    sm_86: ptx71
    sm_87: ptx74
    sm_88: ptx90
    sm_89: ptx78
    sm_90: ptx78
    sm_90a: ptx80
    sm_100: ptx86
    sm_100a: ptx86
    sm_100f: ptx88
    sm_101: {since: ptx86, renamed: sm_110}
    sm_101a: {since: ptx86, renamed: sm_110a}
    sm_101f: {since: ptx88, renamed: sm_110f}
    sm_103: ptx88
    sm_103a: ptx88
    sm_103f: ptx88
    sm_107: ptx94
    sm_107a: ptx94
    sm_107f: ptx94
    sm_110: ptx90
    sm_110a: ptx90
    sm_110f: ptx90
    sm_120: ptx87
    sm_120a: ptx87
    sm_120f: ptx88
    sm_121: ptx88
    sm_121a: ptx88
    sm_121f: ptx88
