From 0000000000000000000000000000000000000000 Mon Sep 17 00:00:00 2001
From: ${author}
Date: ${date}
Subject: [PATCH ${counter}] ${tags} ${title}
MIME-Version: 1.0
Content-Type: text/plain; charset=UTF-8
Content-Transfer-Encoding: 8bit
% for paragraph in paragraphs:

${paragraph}
% endfor
---
${record}
${diff}\
