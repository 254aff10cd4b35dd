//! Planning asks the disk the same things for each of a recipe's platforms. Within a snapshot it asks once.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::Hash;

/// For each question, a map from its arguments to its answers.
type Answers = Vec<(TypeId, Box<dyn Any>)>;

thread_local! {
    static ANSWERS: RefCell<Option<Answers>> = const { RefCell::new(None) };
}

/// Runs work that only reads. It does not see a change to a file that it has looked at on this thread.
pub fn snapshot<T>(work: impl FnOnce() -> T) -> T {
    let outer = ANSWERS.replace(Some(Answers::new()));
    let result = work();
    ANSWERS.set(outer);
    result
}

/// `ask()`, or within a [`snapshot`] what this same closure gave for `key` before. The key must decide the answer.
pub fn remembered<Key, Answer, Ask>(key: &Key, ask: Ask) -> Answer
where
    Key: Clone + Eq + Hash + 'static,
    Answer: Clone + 'static,
    Ask: FnOnce(&Key) -> Answer + 'static,
{
    fn table<Key: 'static, Answer: 'static>(all: &mut Answers, question: TypeId) -> Option<&mut HashMap<Key, Answer>> {
        let place = all.iter().position(|(other, _)| *other == question).unwrap_or_else(|| {
            all.push((question, Box::new(HashMap::<Key, Answer>::new())));
            all.len() - 1
        });
        all[place].1.downcast_mut()
    }
    let question = TypeId::of::<Ask>();
    let known = ANSWERS.with_borrow_mut(|all| table::<Key, Answer>(all.as_mut()?, question)?.get(key).cloned());
    known.unwrap_or_else(|| {
        let answer = ask(key);
        ANSWERS.with_borrow_mut(|all| table(all.as_mut()?, question)?.insert(key.clone(), answer.clone()));
        answer
    })
}
