export const PRD = `# PRD: Library

## Overview
Members borrow books.

## User Stories

### US-001: Borrow a book
**Description:** As a member, I want to borrow a book.
**Priority:** High

- [x] The loan is recorded
- [x] Typecheck passes

### US-002: Future dates are refused
**Depends on:** US-001 (loans)

\`\`\`gherkin
Given a loan
\`\`\`
- [ ] It names the date
- [ ] Typecheck passes

#### Out of scope
- [ ] Time zones

## Future

### US-003: Reserve a book
- [ ] It is held

## Launch
- [ ] Tell the members
`;

export const PLAN = `# Plan: Export

## Validation Commands
- \`go test ./...\`

### Task 1: Add the writer
- [x] Write rows
- [x] Add tests

### Task 2: Add the route
Serve it under /export.
- [x] Route
  - [ ] Headers

### Task 2a: Document it
- [ ] README
`;

export const KIRO = `# Implementation Plan

- [x] 1. Set up the project
  - [ ]* 1.1 Write property tests
- [ ] 2. Build the cart
- [ ] 2.1 Add items
  - _Requirements: 1.2_
- [ ]* 3. Measure it
- [ ] 4. Check out
`;

export const task = (number: string, title: string, more = 'status: To Do') => `---
id: task-${number}
title: ${title}
assignee: @ada
${more}
---

## Description
<!-- SECTION:DESCRIPTION:BEGIN -->
It matters.

## Acceptance Criteria
- [ ] #1 It works
- [x] #2 It is tested
`;

export const JIRA = `Summary,Issue key,Issue id,Issue Type,Status,Status Category,Resolution,Priority,Assignee,Labels,Labels,Description,Inward issue link (Blocks),Outward issue link (Blocks),Comment,Parent
Loans,LIB-1,101,Epic,To Do,To Do,,Lowest,Ada,,,,,,,
"Borrow, then return",LIB-2,102,Story,Shipped,Done,Done,Highest,Ada,api,web,"Says ""hi""
- [ ] a box",,LIB-3,01/May/26 9:00 AM;ada;Mind the fee,101
Renew,LIB-3,103,Story,Grooming,In Progress,,Medium,,,,,,,,101
Fax,LIB-4,104,Task,Closed,Done,Won't Do,Low,,,,,,,,
Remind,LIB-5,105,Task,To Do,To Do,,Major,,,,,LIB-3,,,
`;

export const LINEAR = `"ID","Team","Title","Description","Status","Priority","Completed","Canceled","Parent issue","Blocked by"
"ENG-1","Eng","Search","'- by title","Live","Urgent","2026-05-01T09:00:00Z","","",""
"ENG-2","Eng","Filters","","Triage","No priority","","","ENG-1","ENG-1, ENG-4"
"ENG-3","Eng","Voice","","Shelved","Low","","2026-05-01T09:00:00Z","",""
"ENG-4","Eng","Index","","Backlog","High","","","ENG-1"
`;
